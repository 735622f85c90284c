"""The common ways in which a face is hidden.

A listed photo is enrolled once for each view, with that view's hidden part left out. A face is then
compared with templates that lack what it lacks.
"""

from enum import IntEnum

import numpy as np

from halfseen_workers.arrays import Array
from halfseen_workers.geometry import CELL_CENTRES, GRID


class View(IntEnum):
    """Named after what shows. Left and right are the picture's."""

    WHOLE = 0
    UPPER = 1  # a mask or a scarf
    NO_EYES = 2  # dark glasses
    LEFT = 3
    RIGHT = 4
    LOWER = 5  # a hood or a brim
    CENTRE = 6  # a tight crop


_X, _Y = CELL_CENTRES.T.reshape(2, GRID, GRID)
SHOWN = np.array(  # (views, GRID, GRID)
    [
        np.ones((GRID, GRID)),
        _Y < 64,
        (abs(_Y - 52) > 12) | (abs(_X - 56) > 32),
        _X < 56,
        _X > 56,
        _Y > 56,
        (abs(_X - 56) < 32) & (abs(_Y - 68) < 32),
    ],
    np.float32,
)
# How much each cell says about who this is: most around the eyes and nose, nothing in the corners.
IMPORTANCE = np.exp(-(((_X - 56) / 38) ** 4) - ((_Y - 64) / 44) ** 4).astype(np.float32)
IMPORTANCE /= IMPORTANCE.sum()


def share_shown(visible: Array) -> float:
    return float(np.vdot(visible, IMPORTANCE))


def nearest_view(visible: Array) -> View:
    return View(int((np.abs(SHOWN - visible) * IMPORTANCE).sum((1, 2)).argmin()))
