"""Some listed photos score high against everyone who passes one camera: they share its light or its angle.

Only each listed person's mean score is kept, and nothing of the passers-by.
"""

import numpy as np

from halfseen_workers.arrays import Array

PRIOR_TRACKS = 4  # a mean of zero counts for this many tracks
REMEMBERED_TRACKS = 200
MOST_PER_TRACK = 3.0  # so that a listed person's own unrecognised visits count for little


class Traffic:
    def __init__(self, people: int) -> None:
        self._mean, self._tracks = np.zeros(people), PRIOR_TRACKS

    def add(self, fused: Array, recognised: int | None) -> None:
        self._tracks = min(self._tracks + 1, REMEMBERED_TRACKS)
        step = (np.clip(fused, -MOST_PER_TRACK, MOST_PER_TRACK) - self._mean) / self._tracks
        if recognised is not None:
            step[recognised] = 0
        self._mean += step

    def discount(self, fused: Array) -> Array:
        """Never a bonus: traffic can only make an alert harder."""
        discounted: Array = fused - np.maximum(self._mean, 0)
        return discounted
