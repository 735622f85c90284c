"""The reader's stage: of a camera's frames, pass on a few each second, and of those the ones that moved."""

from collections.abc import Callable

from halfseen_workers.detection.motion import MotionGate
from halfseen_workers.messages import Frame
from halfseen_workers.picture import Picture

SWEEP_SECONDS = 1.0  # someone who stands still is found by these
_SLACK = 1e-3


class Sampler:
    def __init__(self, camera: int, frames_per_second: float) -> None:
        self._camera, self._period = camera, 1 / frames_per_second
        self._gate = MotionGate()
        self._next_sample = self._next_sweep = float("-inf")

    def sample(self, time: float, captured: float, picture: Callable[[], Picture]) -> Frame | None:
        """`picture` is called only for a frame that is due."""
        if time < self._next_sample - _SLACK:
            return None
        self._next_sample = ((time + _SLACK) // self._period + 1) * self._period
        seen = picture()
        motion = self._gate.moved(seen.luma)
        if time >= self._next_sweep - _SLACK:
            self._next_sweep = time + SWEEP_SECONDS
            return Frame(self._camera, time, captured, seen)
        return Frame(self._camera, time, captured, seen, motion) if motion.any() else None
