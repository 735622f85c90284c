"""Section 2.3, equation 1: eta = m + Phi beta + Gamma alpha + epsilon, trained by EM."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from halfseen_workers.arrays import Array


@dataclass(frozen=True)
class Plda:
    mean: Array  # m: (d,)
    identity: Array  # Phi: (d, identity dimensions)
    channel: Array  # Gamma: (d, channel dimensions)
    noise: Array  # the diagonal of Sigma: (d,)

    def within(self) -> Array:
        """The covariance of one person's samples."""
        covariance: Array = self.channel @ self.channel.T + np.diag(self.noise)
        return covariance

    def identity_map(self) -> Array:
        """(d, identity dimensions): takes one centred sample to the posterior mean of beta."""
        loading = np.linalg.solve(self.within(), self.identity)
        mapping: Array = loading @ np.linalg.inv(np.eye(loading.shape[1]) + self.identity.T @ loading)
        return mapping


@dataclass(frozen=True)
class Statistics:
    """All that EM needs to know of the samples."""

    mean: Array  # (d,)
    counts: Array  # (people,)
    sums: Array  # (people, d), of centred samples
    scatter: Array  # (d, d), of centred samples

    @classmethod
    def of(cls, samples: Array, people: Array) -> "Statistics":
        mean = samples.mean(0, dtype=np.float64)
        centred = samples - mean
        _, owner, counts = np.unique(people, return_inverse=True, return_counts=True)
        sums = np.zeros((len(counts), samples.shape[1]))
        np.add.at(sums, owner, centred)
        return cls(mean, counts, sums, centred.T @ centred)

    def between_scatter(self) -> Array:
        scatter: Array = self.sums.T @ (self.sums / self.counts[:, None])
        return scatter


def _leading_axes(covariance: Array, count: int) -> Array:
    values, vectors = np.linalg.eigh(covariance)
    axes: Array = (vectors * np.sqrt(np.maximum(values, 1e-9)))[:, ::-1][:, :count]
    return axes


def estimates(statistics: Statistics, identity_size: int, channel_size: int) -> Iterator[Plda]:
    """A first guess from the scatter matrices, then one model for each round of EM, without end."""
    total, between = statistics.counts.sum(), statistics.between_scatter()
    within = (statistics.scatter - between) / total
    identity, channel = _leading_axes(between / total, identity_size), _leading_axes(within / 2, channel_size)
    model = Plda(statistics.mean, identity, channel, np.diag(within) / 2 + 1e-6)
    while True:
        yield model
        model = _improve(model, statistics)


def _improve(model: Plda, statistics: Statistics) -> Plda:
    phi, gamma, counts, total = model.identity, model.channel, statistics.counts, statistics.counts.sum()

    # E step for beta, with alpha integrated out. In the eigenbasis every count's posterior is diagonal.
    loading = np.linalg.solve(model.within(), phi)
    gains, basis = np.linalg.eigh(phi.T @ loading)
    variances = 1 / (1 + counts[:, None] * gains)
    betas = (statistics.sums @ loading @ basis * variances) @ basis.T
    beta_beta = betas.T @ (counts[:, None] * betas) + basis * (counts @ variances) @ basis.T
    eta_beta = statistics.sums.T @ betas

    # E step for alpha: given beta, its mean is `explain @ (eta - Phi beta)`.
    alpha_covariance = np.linalg.inv(np.eye(gamma.shape[1]) + gamma.T / model.noise @ gamma)
    explain = alpha_covariance @ gamma.T / model.noise
    eta_alpha = (statistics.scatter - eta_beta @ phi.T) @ explain.T
    beta_alpha = (eta_beta.T - beta_beta @ phi.T) @ explain.T
    alpha_alpha = explain @ (eta_alpha - phi @ beta_alpha) + total * alpha_covariance

    # M step: regress eta on beta and alpha together.
    cross = np.hstack([eta_beta, eta_alpha])
    both = np.linalg.solve(np.block([[beta_beta, beta_alpha], [beta_alpha.T, alpha_alpha]]), cross.T).T
    noise = (np.diag(statistics.scatter) - (both * cross).sum(1)) / total
    return Plda(model.mean, both[:, : phi.shape[1]], both[:, phi.shape[1] :], np.maximum(noise, 1e-9))
