"""A video frame as the decoder gives it. Only the pixels that are used are turned into colour."""

from dataclasses import dataclass

import cv2
import numpy as np

from halfseen_workers.arrays import Array, Image, Warp
from halfseen_workers.geometry import compose, cut, resize_warp


def _to_bgr(black: int, luma_range: int, chroma_range: int) -> Array:
    """BT.601, as a matrix on (Y, Cb, Cr, 1)."""
    linear = np.array([[1, 1.772, 0], [1, -0.344136, -0.714136], [1, 0, 1.402]])
    linear *= 255 / np.array([luma_range, chroma_range, chroma_range])
    return np.column_stack([linear, -linear @ [black, 128, 128]])


_TO_BGR = {True: _to_bgr(0, 255, 255), False: _to_bgr(16, 219, 224)}


@dataclass(frozen=True)
class Picture:
    luma: Image
    blue: Image  # Cb and Cr have half the rows and columns
    red: Image
    full_range: bool

    def reduced(self, window: tuple[int, int, int, int], size: tuple[int, int], *, colour: bool) -> Image:
        """The window (left, top, right, bottom; even numbers) at `size`, in BGR or grey."""
        left, top, right, bottom = window
        luma = _shrink(self.luma[top:bottom, left:right], size)
        if not colour:
            return luma
        half = np.s_[top // 2 : (bottom + 1) // 2, left // 2 : (right + 1) // 2]
        return self._bgr(luma, _shrink(self.blue[half], size), _shrink(self.red[half], size))

    def cut(self, warp: Warp, size: tuple[int, int]) -> Image:
        """A BGR crop from the full resolution."""
        halved = compose(warp, resize_warp(2, 2))
        return self._bgr(
            cut(self.luma, warp, size), cut(self.blue, halved, size, 128), cut(self.red, halved, size, 128)
        )

    def _bgr(self, *planes: Image) -> Image:
        return cv2.transform(cv2.merge(planes), _TO_BGR[self.full_range])


def _shrink(plane: Image, size: tuple[int, int]) -> Image:
    # Up to a halving, linear interpolation reads every pixel, and is much faster than INTER_AREA.
    gentle = plane.shape[1] <= 2 * size[0] + 1
    return cv2.resize(plane, size, interpolation=cv2.INTER_LINEAR if gentle else cv2.INTER_AREA)
