"""From an aligned face to its eight identity vectors."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from halfseen_workers.arrays import Array, unit
from halfseen_workers.face import Face
from halfseen_workers.geometry import FACE_SIDE, GRID, compose, resize_warp
from halfseen_workers.modest import features
from halfseen_workers.modest.preprocess import CROP_WARP, HEIGHT, WIDTH, grey_and_normalised
from halfseen_workers.views import SHOWN

_GRID_WARP = compose(CROP_WARP, resize_warp(FACE_SIDE / GRID, FACE_SIDE / GRID))
# A listed photo lends a half-hidden face both its halves.
_EITHER_SIDE = np.maximum(SHOWN, SHOWN[..., ::-1])


def channels_of(face: Face) -> list[Array]:
    return features.describe(grey_and_normalised(face.pixels))


def merge_halves(channels: list[Array], visible: Array) -> tuple[Array, Array]:
    """All channels' features in one row, and how far each was seen (0 to 1).

    A cell is the mean of the face's left and mirrored right, or is the one that shows.
    """
    shown = cv2.warpAffine(visible, _GRID_WARP, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
    halves = np.dstack([shown[:, : features.HALF], shown[:, ::-1][:, : features.HALF]])
    merged, seen = [], []
    for left, right in channels:
        weights = cv2.resize(halves, left.shape[1::-1], interpolation=cv2.INTER_AREA) ** 2 + 1e-4
        total = weights.sum(2, keepdims=True)
        merged.append((left + (right - left) * (weights[..., 1:] / total)).ravel())
        seen.append(np.minimum(total, 1).repeat(left.shape[2]))
    return np.concatenate(merged), np.concatenate(seen)


@dataclass(frozen=True)
class ModestModel:
    """DCT, whitened PCA, LDA and PLDA's posterior mean are all linear: each channel's are one matrix."""

    sizes: Array  # (8,): features in each channel
    mean: Array  # (features,)
    maps: Array  # (features, identity dimensions), the channels one below the other

    @cached_property
    def _maps(self) -> list[Array]:
        return np.split(self.maps.astype(np.float32), np.cumsum(self.sizes)[:-1])

    def project(self, rows: list[tuple[Array, Array]]) -> Array:
        """(n, 8, identity dimensions), each of length 1. A hidden feature counts as the average one."""
        centred = np.array([(merged - self.mean) * seen for merged, seen in rows])
        parts = np.split(centred, np.cumsum(self.sizes)[:-1], axis=1)
        return unit(np.stack([part @ mapping for part, mapping in zip(parts, self._maps, strict=True)], axis=1))

    def probes(self, faces: list[Face]) -> Array:
        return self.project([merge_halves(channels_of(face), face.visible * SHOWN[face.view]) for face in faces])

    def template(self, face: Face) -> Array:
        """(views, 8, identity dimensions)"""
        channels = channels_of(face)
        return self.project([merge_halves(channels, face.visible * shown) for shown in _EITHER_SIDE])
