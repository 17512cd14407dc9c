"""Which way does a series run? An ARMA model is fitted, and its residuals are tested both ways.

With non-Gaussian noise, the residuals are independent of the past, and furthest from Gaussian, in
the true direction only.
"""
