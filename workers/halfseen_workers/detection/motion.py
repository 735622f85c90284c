"""Which frames, and which parts of them, are worth a detector's time."""

import cv2
import numpy as np

from halfseen_workers.arrays import Array, Box, Image

CELL = 32  # pixels to a side of one cell of a motion map
_DOT = 8  # pixels averaged, to a side, before frames are compared
LEAST_CHANGE, SHARE_OF_BRIGHTNESS = 3.0, 0.06
MOSTLY = 0.7  # windows that cover this much of the frame cost as much as all of it


class MotionGate:
    def __init__(self) -> None:
        self._previous: Array = np.zeros((0, 0), np.float32)

    def moved(self, luma: Image) -> Array:
        """The cells that changed since the last call, beyond what a change of exposure explains."""
        rows, columns = (-(-side // CELL) for side in luma.shape)
        dots = (columns * CELL // _DOT, rows * CELL // _DOT)
        sparse = cv2.resize(luma, (2 * dots[0], 2 * dots[1]))
        now = cv2.resize(sparse, dots, interpolation=cv2.INTER_AREA).astype(np.float32) + 1
        before, self._previous = self._previous, now
        if before.shape != now.shape:
            return np.ones((rows, columns), bool)
        expected = before * np.median(now[::4, ::4] / before[::4, ::4])
        changed = np.abs(now - expected) > LEAST_CHANGE + SHARE_OF_BRIGHTNESS * expected
        share = cv2.resize(changed.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA)
        return share > 0.1


def windows(motion: Array | None, boxes: list[Box], shape: tuple[int, ...]) -> list[tuple[int, int, int, int]]:
    """Left, top, right and bottom of the parts to search: around motion, and around tracked faces."""
    height, width = shape
    if motion is None:
        return [(0, 0, width, height)]
    wanted = motion.astype(np.uint8)
    for box in boxes:
        left, top, right, bottom = np.maximum([*box[:2], *(box[:2] + box[2:])], 0).astype(int) // CELL
        wanted[top : bottom + 1, left : right + 1] = 1
    parts = cv2.connectedComponentsWithStats(cv2.dilate(wanted, np.ones((3, 3), np.uint8)))[2][1:, :4]
    if parts[:, 2:].prod(1).sum() > MOSTLY * motion.size:
        return [(0, 0, width, height)]
    return [(x, y, min(x + w, width), min(y + h, height)) for x, y, w, h in (parts * CELL).tolist()]
