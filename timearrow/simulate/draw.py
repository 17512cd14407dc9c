"""The randomness that every process is made from."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from timearrow.core.arrays import Floats
from timearrow.simulate.settings import SimulationSettings

# Simulated and dropped, so that a series has forgotten its start.
BURN_IN = 300


@dataclass(frozen=True)
class Draw:
    generator: np.random.Generator
    settings: SimulationSettings

    @property
    def shape(self) -> tuple[int, int]:
        return self.settings.count, BURN_IN + self.settings.length

    def normal(self) -> Floats:
        return self.generator.standard_normal(self.shape)

    def noise(self) -> Floats:
        """Independent draws of the chosen noise, with variance 1 unless it is Cauchy."""
        match self.settings.noise:
            case "power":
                z, r = self.normal(), self.settings.r
                variance = 2**r * math.gamma(r + 0.5) / math.sqrt(math.pi)
                return np.copysign(np.abs(z) ** r, z) / math.sqrt(variance)
            case "gaussian":
                return self.normal()
            case "laplace":
                return self.generator.laplace(0, 0.5**0.5, self.shape)
            case "cauchy":
                return self.generator.standard_cauchy(self.shape)
            case "student":
                return self.generator.standard_t(5, self.shape) * 0.6**0.5
            case "uniform":
                return self.generator.uniform(-(3**0.5), 3**0.5, self.shape)
            case "exponential":
                return self.generator.exponential(1, self.shape) - 1


Process = Callable[[Draw], Floats]
