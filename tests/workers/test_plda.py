import itertools

import numpy as np
from scipy.stats import multivariate_normal

from halfseen_workers.modest.plda import Plda, Statistics, estimates


def known_model(rng, size=10):
    return Plda(
        rng.normal(size=size), rng.normal(size=(size, 3)), 0.7 * rng.normal(size=(size, 2)), rng.uniform(0.1, 0.6, size)
    )


def draw(model, people, rng):
    owners = np.repeat(np.arange(people), rng.integers(1, 7, people))
    betas, alphas = rng.normal(size=(people, 3)), rng.normal(size=(len(owners), 2))
    noise = rng.normal(size=(len(owners), len(model.mean))) * np.sqrt(model.noise)
    return model.mean + betas[owners] @ model.identity.T + alphas @ model.channel.T + noise, owners


def log_likelihood(model, samples, owners):
    """Equation 1 taken literally: each person's samples are one long Gaussian vector."""
    total = 0
    for person in np.unique(owners):
        own = samples[owners == person] - model.mean
        count = len(own)
        within = model.channel @ model.channel.T + np.diag(model.noise)
        covariance = np.kron(np.ones((count, count)), model.identity @ model.identity.T) + np.kron(
            np.eye(count), within
        )
        total += multivariate_normal(cov=covariance).logpdf(own.ravel())
    return total


def test_em_recovers_known_parameters():
    rng = np.random.default_rng(0)
    truth = known_model(rng)
    found = next(itertools.islice(estimates(Statistics.of(*draw(truth, 20_000, rng)), 3, 2), 400, None))
    for part in ("identity", "channel"):  # each is known only up to a rotation
        ours, theirs = (getattr(model, part) @ getattr(model, part).T for model in (found, truth))
        assert np.linalg.norm(ours - theirs) < 0.04 * np.linalg.norm(theirs)
    np.testing.assert_allclose(found.noise, truth.noise, rtol=0.06)
    np.testing.assert_allclose(found.mean, truth.mean, atol=0.06)


def test_em_never_lowers_the_likelihood():
    rng = np.random.default_rng(1)
    samples, owners = draw(known_model(rng), 40, rng)
    models = itertools.islice(estimates(Statistics.of(samples, owners), 3, 2), 25)
    likelihoods = [log_likelihood(model, samples, owners) for model in models]
    assert np.diff(likelihoods).min() > -1e-8
    assert likelihoods[-1] > likelihoods[0] + 10


def test_the_identity_vector_is_the_conditional_mean_of_beta():
    model = known_model(np.random.default_rng(2))
    total = model.identity @ model.identity.T + model.channel @ model.channel.T + np.diag(model.noise)
    np.testing.assert_allclose(model.identity_map(), np.linalg.solve(total, model.identity), atol=1e-10)
