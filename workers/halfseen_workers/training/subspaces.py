"""Principal axes, for MODEST and for MKD-SRC."""

import numpy as np
import scipy.linalg

from halfseen_workers.arrays import Array

POWER_ROUNDS, SPARE_AXES = 3, 50


def principal_axes(centred: Array, count: int) -> tuple[Array, Array]:
    """The leading axes (features, count) and their variances, by subspace iteration."""
    covariance = centred.T @ centred / len(centred)
    size = min(count + SPARE_AXES, len(covariance))
    basis = np.random.default_rng(0).standard_normal((len(covariance), size), np.float32)
    for _ in range(POWER_ROUNDS):
        basis = scipy.linalg.qr(covariance @ basis, mode="economic", check_finite=False)[0]
    variances, turn = np.linalg.eigh(basis.T @ covariance @ basis)
    return (basis @ turn)[:, ::-1][:, :count], np.maximum(variances[::-1][:count], 1e-6 * variances[-1])
