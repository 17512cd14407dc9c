"""What the unseen values before a window do to it, in closed form.

Write x = b(B) y and a(B) y = e, and let u be the m values of y before the window, newest first.
`a` and `b` hold m + 1 coefficients each, padded with zeros.
"""

from timearrow.kernels.compiler import kernel
from timearrow.kernels.simd.memory import LaneArray


@kernel
def describe_presample(
    a: LaneArray, b: LaneArray, precision: LaneArray, loading: LaneArray
) -> None:
    """Fill Q, the precision of u (Gohberg-Semencul), and C, which maps u to the first m inputs."""
    m = len(precision)
    for i in range(m):
        for j in range(m):
            precision[i, j] = a[i] * a[j] - a[m - i] * a[m - j]
            loading[i, j] = b[i] * a[j + 1] - a[i] * b[j + 1]
            if i > 0 and j > 0:
                precision[i, j] += precision[i - 1, j - 1]
            if i > 0 and j < m - 1:
                loading[i, j] += loading[i - 1, j + 1]


@kernel
def add_presample_gradient(
    a: LaneArray,
    b: LaneArray,
    by_precision: LaneArray,
    by_loading: LaneArray,
    by_a: LaneArray,
    by_b: LaneArray,
) -> None:
    """`describe_presample` in reverse: from derivatives by Q (symmetric) and C to those by a, b."""
    m = len(by_precision)
    for i in range(m - 1, -1, -1):
        for j in range(m):
            if i > 0 and j > 0:
                by_precision[i - 1, j - 1] += by_precision[i, j]
            if i > 0 and j < m - 1:
                by_loading[i - 1, j + 1] += by_loading[i, j]
            twice, weight = 2.0 * by_precision[i, j], by_loading[i, j]
            by_a[i] += twice * a[j] - weight * b[j + 1]
            by_a[m - i] -= twice * a[m - j]
            by_a[j + 1] += weight * b[i]
            by_b[i] += weight * a[j + 1]
            by_b[j + 1] -= weight * a[i]
