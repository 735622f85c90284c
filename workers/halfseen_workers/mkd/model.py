"""From a face, or any piece of one, to its set of 128-dimensional descriptors."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from halfseen_workers.arrays import Array, Image, unit
from halfseen_workers.face import CROP_SIZE, Face
from halfseen_workers.geometry import FACE_SIDE, GRID
from halfseen_workers.mkd import gtp, keypoints

DIMENSIONS = 128  # M
# Pixels between keypoints, and their greatest number. Edge points slide along their edges, so a
# probe's point finds its counterpart only if the gallery's are close together.
GALLERY_DENSITY, PROBE_DENSITY = (5, 300), (6, 150)
PIECE_SIDES = (50, 70, 100)  # a piece's share of the face is unknown, so it is tried at these sizes

_ROWS, _COLUMNS = np.mgrid[: CROP_SIZE[1], : CROP_SIZE[0]]
_OVAL = np.hypot((_COLUMNS - 55.5) / 40, (_ROWS - 66) / 50) < 1


def _histograms(grey: Image, usable: Array, density: tuple[int, int]) -> Array:
    found = keypoints.detect(grey, usable, *density)
    if not len(found.positions):
        return np.zeros((0, gtp.LENGTH), np.float32)
    return gtp.describe(keypoints.cut_patches(grey, found))


def _usable(face: Face) -> Array:
    usable: Array = _OVAL.copy()
    usable[:FACE_SIDE] &= cv2.resize(face.visible, (FACE_SIDE, FACE_SIDE)) > 0.7
    return usable


def face_histograms(face: Face, density: tuple[int, int]) -> Array:
    """The crop gives a rough scale and a place to look. No keypoint's position is used in matching."""
    return _histograms(cv2.cvtColor(face.pixels, cv2.COLOR_BGR2GRAY), _usable(face), density)


def gallery_histograms(face: Face) -> Array:
    """Section 3.4: the mirrored photo joins the dictionary."""
    histograms = face_histograms(face, GALLERY_DENSITY)
    return np.concatenate([histograms, gtp.mirrored(histograms)])


@dataclass(frozen=True)
class MkdModel:
    mean: Array  # (gtp.LENGTH,)
    axes: Array  # (gtp.LENGTH, DIMENSIONS): PCA, partly whitened
    centroids: Array  # (lists, DIMENSIONS), of the FAISS index
    codebook: Array  # of its product quantiser
    background: Array  # (atoms, DIMENSIONS) int8, of people who are nobody
    background_sizes: Array  # atoms in each of their classes

    @cached_property
    def _axes(self) -> Array:
        return self.axes.astype(np.float32)

    def reduce(self, histograms: Array) -> Array:
        return unit((histograms - self.mean) @ self._axes)

    def atoms(self, face: Face) -> Array:
        return quantise(self.reduce(gallery_histograms(face)))

    def probe(self, face: Face) -> Array:
        return self.reduce(face_histograms(face, PROBE_DENSITY))

    def matched_regions(self, face: Face, atoms: Array) -> Array:
        """(GRID, GRID), 0 to 1: where the face is nearer to one person's `atoms` than to any of the background's."""
        grey = cv2.cvtColor(face.pixels, cv2.COLOR_BGR2GRAY)
        found = keypoints.detect(grey, _usable(face), *PROBE_DENSITY)
        regions = np.zeros((GRID, GRID), np.float32)
        if len(found.positions) and len(atoms):
            descriptors = self.reduce(gtp.describe(keypoints.cut_patches(grey, found)))
            ours, others = ((descriptors @ unit(each.astype(np.float32)).T).max(1) for each in (atoms, self.background))
            cells = (found.positions[ours > others] * GRID / FACE_SIDE).astype(int).clip(0, GRID - 1)
            regions[cells[:, 1], cells[:, 0]] = 1
        return regions

    def probe_piece(self, photo: Image) -> Array:
        """For a BGR photo in which no face could be placed."""
        grey, parts = cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY), []
        for side in PIECE_SIDES:
            size = np.maximum(np.array(grey.shape[::-1]) * side / np.mean(grey.shape), 8).astype(int).tolist()
            piece = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
            parts.append(_histograms(piece, np.ones(piece.shape, bool), PROBE_DENSITY))
        return self.reduce(np.concatenate(parts))


def quantise(descriptors: Array) -> Array:
    """A byte a value. Atoms are scaled back to length 1 when used."""
    bytes_: Array = np.rint(descriptors * 127 / (np.abs(descriptors).max(1, keepdims=True) + 1e-9)).astype(np.int8)
    return bytes_
