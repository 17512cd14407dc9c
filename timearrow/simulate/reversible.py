"""Processes that look the same in both directions, though few of them are Gaussian."""

import numpy as np

from timearrow.core.arrays import Floats
from timearrow.simulate.draw import Draw, Process
from timearrow.simulate.linear import filter_arma, thesis_arma


def _gaussian_ar(draw: Draw, phi: float) -> Floats:
    return filter_arma(draw.normal() * np.sqrt(1 - phi**2), (phi,))


def _sine(draw: Draw) -> Floats:
    count, length = draw.shape
    frequency = draw.generator.uniform(0.1, 1.5, (count, 1))
    return np.sin(frequency * np.arange(length) + draw.generator.uniform(0, 2 * np.pi, (count, 1)))


REVERSIBLE: dict[str, Process] = {
    "gaussian-arma": lambda draw: thesis_arma(draw.normal()),
    "lognormal-ar": lambda draw: np.exp(0.7 * _gaussian_ar(draw, 0.8)),
    "iid-student": lambda draw: draw.generator.standard_t(3, draw.shape),
    "volatility": lambda draw: np.exp(0.5 * _gaussian_ar(draw, 0.95)) * _gaussian_ar(draw, 0.6),
    "symmetric-ma": lambda draw: filter_arma(draw.noise(), (), (-0.3, -0.3, 1.0)),
    "rounded-ar": lambda draw: np.round(2 * _gaussian_ar(draw, 0.95)),
    "outliers": lambda draw: (
        _gaussian_ar(draw, 0.9) + 8 * (draw.generator.random(draw.shape) < 0.01)
    ),
    "iid-binary": lambda draw: draw.generator.integers(0, 2, draw.shape).astype(float),
    "noisy-sine": lambda draw: _sine(draw) + 0.3 * draw.normal(),
    "rounded-sine": lambda draw: np.round(5 * _sine(draw)),
}
