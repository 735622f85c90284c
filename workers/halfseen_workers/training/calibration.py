"""Fit the fusion weights and the tails of strangers' scores, from people whom no matcher was trained on."""

from dataclasses import dataclass

import numpy as np
import scipy.optimize
import scipy.special

from halfseen_workers.arrays import Array
from halfseen_workers.fusion.calibration import GROUP_OF, GROUPS, SUBSETS, Calibration
from halfseen_workers.recipe import MATCHERS
from halfseen_workers.views import View

THINNING = 25
MISFILED = 0.02  # limits the pull of a pair that is one person under two names
LEAST_TRIALS = 30  # a group with fewer genuine ones is fitted together with the others
RIDGE = 0.05
TAIL_PAIRS = 300  # beyond the highest scores, the tail is taken to be exponential
KNOTS = 12


@dataclass(frozen=True)
class Trial:
    """One face against one list."""

    view: View
    quality: float
    channels: Array  # (8 MODEST channels, then mkd and learned; people)
    truth: int  # its person's place on the list, or -1 for a stranger


def logistic_weights(trials: list[tuple[Array, int]]) -> Array:
    """Linear logistic regression on (inputs, people) scores. No weight is negative: likeness never counts against."""
    genuine = np.array([scores[:, truth] for scores, truth in trials if truth >= 0]).T
    impostors = _impostors(trials)
    # Low scores hardly move the fit, so one in THINNING of them stands for the others.
    high = impostors.sum(0) > np.quantile(impostors.sum(0), 1 - 1 / THINNING)
    parts = genuine, impostors[:, high], impostors[:, ~high][:, ::THINNING]
    sizes = [part.shape[1] for part in parts]
    inputs = np.pad(np.hstack(parts), ((0, 1), (0, 0)), constant_values=1) * np.repeat([1.0, -1, -1], sizes)
    counts, floors = np.repeat([1, 1, THINNING], sizes), np.repeat([0, MISFILED, MISFILED], sizes)

    def cost(weights: Array) -> tuple[float, Array]:
        right, penalised = scipy.special.expit(weights @ inputs), np.append(weights[:-1], 0)
        chances = right + floors + 1e-300
        loss = RIDGE * penalised @ penalised - counts @ np.log(chances)
        return float(loss), 2 * RIDGE * penalised - inputs @ (counts * right * (1 - right) / chances)

    start = np.append(np.full(len(genuine), 1 / len(genuine)), -8)
    bounds = [(1e-3, np.inf)] * len(genuine) + [(-np.inf, np.inf)]
    weights: Array = scipy.optimize.minimize(cost, start, jac=True, bounds=bounds).x[:-1]
    return weights


def _impostors(trials: list[tuple[Array, int]]) -> Array:
    return np.concatenate([scores if truth < 0 else np.delete(scores, truth, -1) for scores, truth in trials], axis=-1)


def fit_tail(scores: Array) -> Array:
    """(2, knots): scores, and -log10 of the share of `scores` above each."""
    deepest = np.log10(max(len(scores) / TAIL_PAIRS, 10))
    rarities = np.linspace(0.01, deepest, KNOTS - 2)
    knots = np.quantile(scores, 1 - 10**-rarities) + 1e-6 * np.arange(KNOTS - 2)
    # By the median, so that one person filed under two names does not stretch it.
    decade = (np.median(scores[scores >= knots[-1] - 1e-4]) - knots[-1] + 1e-3) / np.log10(2)
    return np.array([[knots[0] - 10, *knots, knots[-1] + 200 * decade], [0, *rarities, deepest + 200]])


def fit_calibration(trials: list[Trial]) -> Calibration:
    fitted = Calibration(
        np.zeros((GROUPS, len(trials[0].channels) - 2)),
        np.zeros((SUBSETS, GROUPS, 2, len(MATCHERS))),
        np.zeros((GROUPS, len(MATCHERS), len(MATCHERS))),
        np.zeros((SUBSETS, 2, 2, KNOTS)),
    )

    def by_matcher(trial: Trial, group: int) -> Array:
        return np.vstack([fitted.channel_weights[group] @ trial.channels[:-2], trial.channels[-2:]])

    for group in range(GROUPS):
        own = [trial for trial in trials if GROUP_OF[trial.view] == group]
        own = own if sum(trial.truth >= 0 for trial in own) >= LEAST_TRIALS else trials
        modest = [(trial.channels[:-2], trial.truth) for trial in own]
        weights = logistic_weights(modest)
        fitted.channel_weights[group] = weights / (weights @ _impostors(modest)).std()
        scores = [by_matcher(trial, group) for trial in own]
        fitted.covariance[group] = np.cov(
            _impostors([(each, trial.truth) for each, trial in zip(scores, own, strict=True)])
        )
        for subset in range(1, SUBSETS):
            used = np.flatnonzero(subset >> np.arange(len(MATCHERS)) & 1)
            split = [
                (np.vstack([each[used] * (1 - trial.quality), each[used] * trial.quality]), trial.truth)
                for each, trial in zip(scores, own, strict=True)
            ]
            fitted.weights[subset, group][:, used] = logistic_weights(split).reshape(2, -1)

    for hidden in (False, True):
        own = [trial for trial in trials if (trial.view != View.WHOLE) == hidden] or trials
        scores = [by_matcher(trial, GROUP_OF[trial.view]) for trial in own]
        for subset in range(1, SUBSETS):
            fused = [
                (fitted.direction(subset, trial.view, trial.quality) @ each, trial.truth)
                for each, trial in zip(scores, own, strict=True)
            ]
            fitted.tails[subset, int(hidden)] = fit_tail(_impostors(fused))
    return fitted
