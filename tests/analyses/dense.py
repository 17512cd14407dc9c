"""Slow, obvious versions of what the kernels compute."""

import numpy as np
from scipy import linalg, stats
from scipy.spatial.distance import pdist, squareform
from statsmodels.tsa.arima_process import arma_acovf


def standardised(x):
    x = np.asarray(x, float)
    return (x - x.mean()) / x.std()


def log_likelihood(x, ar, ma):
    """By a Cholesky factor of the full covariance matrix, at the best noise variance."""
    n = len(x)
    covariances = arma_acovf(np.r_[1, -np.array(ar)], np.r_[1, ma], n)
    return log_likelihood_from(x, linalg.cholesky(linalg.toeplitz(covariances), lower=True))


def log_likelihood_from(x, factor):
    n = len(x)
    variance = np.mean(linalg.solve_triangular(factor, x, lower=True) ** 2)
    return -n / 2 * (np.log(2 * np.pi * variance) + 1) - np.log(np.abs(np.diag(factor))).sum()


def gram(x):
    squares = pdist(np.reshape(x, (len(x), -1)), "sqeuclidean")
    return np.exp(-squareform(squares) / np.median(squares[squares > 0]))


def hsic(x, y):
    """The statistic and its gamma p-value."""
    m = len(x)
    centring, apart = np.eye(m) - 1 / m, ~np.eye(m, dtype=bool)
    x_gram, y_gram = gram(x), gram(y)
    products = (centring @ x_gram @ centring) * (centring @ y_gram @ centring)
    statistic = products.mean()
    mean = (1 - x_gram[apart].mean()) * (1 - y_gram[apart].mean()) / m
    variance = 2 * (m - 4) * (m - 5) / np.prod(m - np.arange(4.0)) * np.mean(products[apart] ** 2)
    return statistic, stats.gamma.sf(statistic, mean**2 / variance, scale=variance / mean)


def kernel_mean_gap(u):
    """At each point of u, its kernel mean less the standard Gaussian's."""
    return np.exp(-((u[:, None] - u) ** 2) / 2).mean(axis=1) - np.exp(-(u**2) / 4) / np.sqrt(2)


def mmd(u):
    cross = np.mean(np.exp(-(u**2) / 4)) / np.sqrt(2)
    return np.sqrt(kernel_mean_gap(u).mean() - cross + 1 / np.sqrt(3))


def witness_score(forward, backward):
    """Both residuals are standardised and in their own time order."""
    n, u, width = len(forward), np.r_[forward, backward[::-1]], 0.35
    bump = np.exp(-(u**2) / (2 * width**2))
    witness = kernel_mean_gap(u) + (bump.mean() - width / np.hypot(1, width)) * bump
    witness -= np.polyval(np.polyfit(u, witness, 2), u)
    terms = witness[:n] - witness[n:]
    span = int(0.6 * n ** (1 / 3)) + 2
    weights = np.maximum(1 - np.arange(n) / span, 0)
    centred = terms - terms.mean()
    variance = centred @ linalg.toeplitz(weights) @ centred / (1 - span / n)
    t = terms.sum() / np.sqrt(variance)
    return np.sign(t) * stats.norm.isf(stats.t.sf(abs(t), n / (2 * weights @ weights - 1)))
