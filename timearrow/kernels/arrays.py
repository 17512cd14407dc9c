"""Names for the arrays that kernels pass around."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Single = np.float32
Singles = NDArray[Single]
Integers = NDArray[np.int64]
# One row of a structured array. Numba passes it by reference and reads its fields by name.
Record = np.record
