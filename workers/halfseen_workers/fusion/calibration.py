"""How the matchers' scores are weighed, and how rare a fused score is among strangers."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from halfseen_workers.arrays import Array
from halfseen_workers.recipe import MATCHERS
from halfseen_workers.views import View

# Views that are alike enough to share weights.
GROUP_OF = {View.WHOLE: 0, View.UPPER: 1, View.NO_EYES: 2, View.LEFT: 3, View.RIGHT: 3, View.LOWER: 4, View.CENTRE: 4}
GROUPS = max(GROUP_OF.values()) + 1
SUBSETS = 2 ** len(MATCHERS)
UNKNOWN_EMBEDDER_MARGIN = 1.0  # taken off its scores: strangers must be ten times rarer


def subset_of(matchers: Collection[str]) -> int:
    return sum(1 << MATCHERS.index(matcher) for matcher in matchers)


@dataclass(frozen=True)
class Calibration:
    channel_weights: Array  # (groups, 8): MODEST's logistic regression, scaled so that strangers have spread 1
    weights: Array  # (subsets, groups, 2, matchers): each matcher's at quality 0 and at quality 1
    covariance: Array  # (groups, matchers, matchers), of strangers' scores
    tails: Array  # (subsets, whole or hidden, 2, knots): fused scores, and their rarity

    def direction(self, subset: int, view: View, quality: float) -> Array:
        """The matchers' weights, scaled so that strangers' fused scores spread alike at every quality."""
        worst, best = self.weights[subset, GROUP_OF[view]]
        weights = worst + quality * (best - worst)
        scaled: Array = weights / np.sqrt(weights @ self.covariance[GROUP_OF[view]] @ weights + 1e-12)
        return scaled

    def rarity(self, subset: int, view: View, fused: Array) -> Array:
        """-log10 of the chance that one stranger scores this high against one listed person."""
        scores, rarities = self.tails[subset, int(view != View.WHOLE)]
        rarity: Array = np.interp(fused, scores, rarities)
        return rarity


@dataclass(frozen=True)
class SiteCalibration:
    """From `halfseen calibrate`: how rare the bundle's scores turned out to be among a site's own strangers."""

    scores: list[float]
    rarities: list[float]
    visits: int

    @property
    def lowest_rate(self) -> float:
        """With no false alert in n visits, the rate is below 3 / n at 95% confidence."""
        return 3 / self.visits

    def correct(self, scores: Array) -> Array:
        corrected: Array = np.interp(scores, self.scores, self.rarities)
        return corrected


def without_shared_blur(fused: Array, photo_quality: Array, face_quality: float) -> Array:
    """Two poor pictures look alike whoever is in them.

    The bundle is calibrated on good photos. On training photos blurred on both sides, these constants
    bring false matches from up to 86 times the stated rate to at most 1.6 times.
    """
    shared = np.maximum(0.9 - photo_quality, 0) * (1 - face_quality)
    corrected: Array = (fused - 35 * shared**2) / (1 + 1.3 * shared)
    return corrected


def stranger_rate(score: float, people: int) -> float:
    """The share of strangers' visits that reach `score` against anyone on a list of `people`."""
    return float(-np.expm1(-people * 10**-score))
