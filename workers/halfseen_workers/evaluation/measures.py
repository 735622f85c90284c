"""Open-set identification (MKD-SRC, equation 13) and verification, with intervals that resample people."""

from dataclasses import dataclass

import numpy as np

from halfseen_workers.arrays import Array
from halfseen_workers.evaluation.visits import NO_ANSWER
from halfseen_workers.fusion.calibration import stranger_rate

RESAMPLES = 500
DIR_FARS, VERIFICATION_FARS = (0.01, 0.1), (0.001, 0.01)
CURVE_FARS = np.logspace(-3, 0, 31)
_KEPT_PAIRS = 0.05  # only the highest impostor scores can become a threshold


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float  # 95% interval
    high: float


class Trials:
    def __init__(self, scores: Array, truth: Array, people: Array) -> None:
        """`scores` is (probes, listed people); `truth` is each probe's column, or -1; `people` says whose it is."""
        self._people = np.unique(people, return_inverse=True)[1]
        self._listed, self._list_size = truth >= 0, scores.shape[1]
        self._top = scores.max(1)
        self._right = self._listed & (scores.argmax(1) == truth) & (self._top > NO_ANSWER)
        self._genuine = scores[np.arange(len(truth)), truth]
        impostors = np.where(np.arange(self._list_size) == truth[:, None], -np.inf, scores).ravel()
        highest = np.argsort(-impostors)[: int(_KEPT_PAIRS * impostors.size) + self._list_size]
        self._pair_scores, self._pair_probes = impostors[highest], highest // self._list_size
        strangers = np.flatnonzero(~self._listed)
        self._strangers = strangers[np.argsort(-self._top[strangers])]

    def curve(self) -> list[float]:
        """DIR at each of CURVE_FARS."""
        return [self._dir(np.ones(len(self._top)), far) for far in CURVE_FARS]

    def estimates(self, false_alert_rate: float) -> dict[str, Estimate]:
        """Measures that need listed probes or strangers are left out where there are none."""
        alerts = np.array([stranger_rate(top, self._list_size) <= false_alert_rate for top in self._top])
        values = self._measure(np.ones(len(self._top)), alerts)
        count = self._people.max() + 1
        draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
        resampled = [self._measure(draw[self._people], alerts) for draw in draws]
        found = {}
        for name, value in values.items():
            if not np.isnan(value):
                low, high = np.nanquantile([each[name] for each in resampled], [0.025, 0.975])
                # Resampling cannot see what never happened: the rule of three can.
                unseen = min(1, 3 / len(set(self._people[self._listed != (name == "false_alerts")])))
                found[name] = Estimate(
                    value, float(1 - unseen if value == 1 else low), float(unseen if value == 0 else high)
                )
        return found

    def _measure(self, weights: Array, alerts: Array) -> dict[str, float]:
        pairs = weights @ (self._list_size - self._listed)
        verified = {
            far: self._genuine > _threshold(self._pair_scores, weights[self._pair_probes], far * pairs)
            for far in VERIFICATION_FARS
        }
        return {
            "rank_1": _share(self._right, weights * self._listed),
            **{f"dir_at_{far}": self._dir(weights, far) for far in DIR_FARS},
            **{f"verified_at_{far}": _share(passed, weights * self._listed) for far, passed in verified.items()},
            "found": _share(self._right & alerts, weights * self._listed),
            "false_alerts": _share(alerts, weights * ~self._listed),
        }

    def _dir(self, weights: Array, far: float) -> float:
        own = weights[self._strangers]
        threshold = _threshold(self._top[self._strangers], own, far * own.sum())
        return _share(self._right & (self._top > threshold), weights * self._listed) if own.sum() else np.nan


def _threshold(descending: Array, weights: Array, allowed: float) -> float:
    """The lowest of the scores that no more than `allowed` weight exceeds."""
    position = np.searchsorted(np.cumsum(weights), allowed + 1e-9, side="right")
    return float(descending[position]) if position < len(descending) else NO_ANSWER


def _share(hits: Array, weights: Array) -> float:
    return float(weights @ hits / weights.sum()) if weights.sum() else np.nan
