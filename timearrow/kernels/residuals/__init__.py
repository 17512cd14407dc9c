"""Measures of a fit's residuals: their distance from Gaussian, and their dependence on the past."""
