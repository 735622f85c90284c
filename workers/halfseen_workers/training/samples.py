"""Training faces: each photo as it is, and as a camera might have seen it."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from halfseen_workers.arrays import Image
from halfseen_workers.detection.finder import Finder
from halfseen_workers.detection.quality import align
from halfseen_workers.face import Face
from halfseen_workers.geometry import box_around, centre, centred_warp, cut, transform, zoom_of
from halfseen_workers.training.occluders import Random, film, occlude, relight

FACE_HEIGHTS = (30, 130)
PROBED_PHOTOS = 3


def main_face(finder: Finder, photo: Image) -> Face | None:
    """A training photo shows its person large and in the middle."""
    middle = np.array(photo.shape[1::-1]) / 2
    return min(
        finder.in_photo(photo), key=lambda face: np.hypot(*(centre(face.box) - middle)) / face.box[3], default=None
    )


def filmed(finder: Finder, photo: Image, face: Face, rng: Random, *, hidden: bool) -> Face | None:
    """The face made smaller, relit, perhaps hidden or cut off, and then found and judged afresh."""
    height = min(np.exp(rng.uniform(*np.log(FACE_HEIGHTS))) * (1.3 if hidden else 1), 1.2 * face.box[3])
    side = max(int(2 * height), 16)
    warp = centred_warp(centre(face.box), 2 * face.box[3], side, rng.normal(0, 0.08))
    scene = cut(photo, warp, (side, side)).astype(np.float32)
    if rng.random() < 0.4:
        scene = relight(scene, rng)
    box = box_around(np.full(2, side / 2), face.box[2:] * zoom_of(warp))
    if hidden and rng.random() < 0.2:
        left, top, right, bottom = (side / 2 + height * rng.uniform(0.18, 0.45, 4) * [-1, -0.9, 1, 1.1]).astype(int)
        scene, box = scene[top:bottom, left:right], box - [left, top, 0, 0]
    elif hidden:
        occlude(scene, transform(warp, face.landmarks), rng)
    picture = film(scene, rng, most_blur=0.9)
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    glances = finder.confirm(grey, box[None] + rng.normal(0, 0.04 * height, 4))
    return align(picture, finder.inspector.study(grey, glances[0])) if glances else None


@dataclass(frozen=True)
class Sitter:
    """One person of the training set."""

    photos: list[Face]  # the first is the one to enrol
    copies: list[Face]  # a filmed copy of each photo
    probes: list[Face]  # clear and hidden, from photos other than the first if there are any


def sit(finder: Finder, photos: Iterable[Image], rng: Random) -> Sitter | None:
    found = [(photo, face) for photo in photos if (face := main_face(finder, photo))]
    found.sort(key=lambda pair: pair[1].partial)
    copies = [filmed(finder, photo, face, rng, hidden=False) for photo, face in found]
    probes: list[Face | None] = []
    for index in rng.permutation(range(len(found) > 1, len(found)))[:PROBED_PHOTOS]:
        photo, face = found[index]
        probes += [
            face if rng.random() < 0.4 else copies[index],
            *(filmed(finder, photo, face, rng, hidden=True) for _ in range(2)),
        ]
    return Sitter([face for _, face in found], [*filter(None, copies)], [*filter(None, probes)]) if found else None
