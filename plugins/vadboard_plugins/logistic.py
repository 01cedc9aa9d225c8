"""Logistic regression on a feature or two."""

import numpy as np

from vadboard.plugin import Floats

_MOST_STEPS = 200
_CLOSE = 1e-10


def fit_logistic(features: Floats, positives: Floats, rows: Floats, offset: Floats | float = 0.0) -> Floats:
    """The likeliest coefficients, by Newton's method with halved steps. Features have shape (coefficients, rows)."""
    from scipy.special import expit

    def loss(coefficients: Floats) -> float:
        logits = coefficients @ features + offset
        return float(rows @ np.logaddexp(0, logits) - positives @ logits)

    found = np.zeros(len(features))
    least = loss(found)
    for _ in range(_MOST_STEPS):
        shares = expit(found @ features + offset)
        curvature = (features * (rows * shares * (1 - shares))) @ features.T
        step = np.linalg.lstsq(curvature, features @ (positives - rows * shares))[0]
        while (now := loss(found + step)) > least * (1 + _CLOSE) and np.abs(step).max() > _CLOSE:
            step /= 2
        found, least = found + step, now
        if np.abs(step).max() <= _CLOSE:
            return np.asarray(found)
    return np.full(len(features), np.nan)
