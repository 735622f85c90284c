"""The reader's stage: of a camera's samples, pass on those that moved in a place to watch, and one each second."""

from functools import lru_cache, partial

import numpy as np

from halfseen_workers.arrays import Array
from halfseen_workers.detection import motion
from halfseen_workers.messages import Frame
from halfseen_workers.picture import Picture
from halfseen_workers.policy import Policy

BEAT_SECONDS = 1.0  # these keep the tracks of those who stand still, and show what moves too slowly for two samples
SWEEP_SECONDS = 4.0  # someone whom the detector missed, and who then stands quite still, is found by these
CLOCK_CELLS = 3  # that a clock in the picture changes as it ticks
_SLACK = 0.02  # a camera's timestamps waver


class Gate:
    def __init__(self, camera: int, policy: Policy | None = None) -> None:
        self._camera = camera
        self._watched = lru_cache(1)(partial(motion.watched_cells, policy or Policy()))
        self._next_beat = self._next_sweep = float("-inf")
        self.dots: Array = np.zeros((0, 0), np.float32)  # of the latest sample
        self._dots_at_beat = self.dots
        self.moved = False  # whether more than a clock did, watched or not

    def admit(self, time: float, captured: float, picture: Picture) -> Frame | None:
        before, self.dots = self.dots, motion.dots_of(picture.luma)
        cells = motion.moved(before, self.dots)
        self.moved = bool(cells.sum() > CLOCK_CELLS)
        if beat := time >= self._next_beat - _SLACK:
            cells |= motion.moved(self._dots_at_beat, self.dots)
            self._next_beat, self._dots_at_beat = time + BEAT_SECONDS, self.dots
            if time >= self._next_sweep - _SLACK:
                self._next_sweep = time + SWEEP_SECONDS
                return Frame(self._camera, time, captured, picture)
        cells &= self._watched(picture.luma.shape)
        return Frame(self._camera, time, captured, picture, cells) if beat or cells.any() else None

    def is_still(self, before: Picture, after: Picture) -> bool:
        cells = motion.moved(motion.dots_of(before.luma), motion.dots_of(after.luma))
        return not (cells & self._watched(after.luma.shape)).any()
