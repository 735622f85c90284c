"""Some listed photos score high against everyone who passes one camera: they share its light, or look like a mask.

Only each listed person's mean score in each view is kept, and nothing of the passers-by.
"""

from dataclasses import replace

import numpy as np

from halfseen_workers.fusion.gallery import Scores
from halfseen_workers.views import View

PRIOR_TRACKS = 6  # a mean of zero counts for this many tracks
REMEMBERED_TRACKS = 200
MOST_PER_TRACK = 3.0  # so that a listed person's own unrecognised visits count for little


class Traffic:
    def __init__(self, people: int) -> None:
        self._means, self._tracks = np.zeros((len(View), people)), np.full(len(View), PRIOR_TRACKS)

    def add(self, scores: Scores, recognised: int | None) -> None:
        view = scores.view
        self._tracks[view] = min(self._tracks[view] + 1, REMEMBERED_TRACKS)
        step = (np.clip(scores.fused, -MOST_PER_TRACK, MOST_PER_TRACK) - self._means[view]) / self._tracks[view]
        if recognised is not None:
            step[recognised] = 0
        self._means[view] += step

    def discount(self, scores: Scores) -> Scores:
        """By as much of the mean as is beyond its standard error. Never a bonus."""
        excess = self._means[scores.view] - self._tracks[scores.view] ** -0.5
        return replace(scores, fused=scores.fused - np.maximum(excess, 0))
