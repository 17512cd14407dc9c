"""Exact Gaussian maximum likelihood for ARMA models.

Throughout, a model is a(B) x = b(B) e, with a = (1, -ar) and b = (1, ma) in statsmodels' signs.
docs/methods.md derives the formulas.
"""
