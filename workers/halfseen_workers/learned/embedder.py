"""From an aligned face to a unit vector."""

from pathlib import Path

import cv2
import numpy as np

from halfseen_workers.arrays import Array, Image, unit
from halfseen_workers.errors import InputError
from halfseen_workers.geometry import FACE_SIDE
from halfseen_workers.runtime import Network
from halfseen_workers.views import SHOWN

BLANK = 127.5


class Embedder:
    def __init__(self, path: Path, *, scales_input: bool = True) -> None:
        """A model that `scales_input` takes RGB from 0 to 255; any other takes -1 to 1."""
        self._network = Network(path)
        if self._network.input_shape[1:] != [3, FACE_SIDE, FACE_SIDE]:
            shape = " x ".join(map(str, self._network.input_shape[1:]))
            raise InputError(f"{path}: not a face embedder: it takes {shape}, not 3 x {FACE_SIDE} x {FACE_SIDE}")
        self._scales_input = scales_input

    def embed(self, pixels: Image, shown: Array | None = None) -> Array:
        """Cells that are not `shown` are painted grey."""
        planes = pixels[:FACE_SIDE, :, ::-1].transpose(2, 0, 1).astype(np.float32, order="C") - BLANK
        if shown is not None:
            planes *= cv2.resize(shown, (FACE_SIDE, FACE_SIDE))
        planes = planes + BLANK if self._scales_input else planes / BLANK
        return unit(next(iter(self._network.run(planes[None]).values())).ravel())

    def template(self, pixels: Image) -> Array:
        """(views, 1, dimensions). A hidden face is most like the photo whole and blanked together."""
        whole = unit(self.embed(pixels) + self.embed(pixels[:, ::-1]))
        return unit(np.array([whole, *(whole + self.embed(pixels, shown) for shown in SHOWN[1:])]))[:, None]
