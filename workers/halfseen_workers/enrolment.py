"""From a listed person's photo to its template."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from halfseen_workers.arrays import Array, Image
from halfseen_workers.bundle import Bundle
from halfseen_workers.detection.finder import Finder
from halfseen_workers.errors import InputError
from halfseen_workers.face import Face
from halfseen_workers.identity import load_embedder
from halfseen_workers.mkd.model import MkdModel
from halfseen_workers.modest.model import ModestModel
from halfseen_workers.recipe import INSPECTOR, Recipe
from halfseen_workers.template import Template
from halfseen_workers.views import View, share_shown

log = logging.getLogger(__name__)

SIMILAR_SIZE = 0.85
POOR_QUALITY, MOSTLY_SHOWN = 0.45, 0.65


@dataclass(frozen=True)
class AverageFace:
    """The mean of the training crops. It shows what an unknown embedder gives every face in common."""

    pixels: Array


class Enroller:
    def __init__(self, recipe: Recipe) -> None:
        bundle = Bundle(recipe.bundle)
        self._finder, self._embedder = Finder(Path(recipe.detector), INSPECTOR), load_embedder(recipe)
        self._modest, self._mkd = bundle.part("modest", ModestModel), bundle.part("mkd", MkdModel)
        average = bundle.part("average", AverageFace).pixels
        self._average = self._embedder.embed(average) if self._embedder else np.zeros(0)

    def enrol(self, photo: Image, name: str) -> Template:
        """`name` is the photo's, for messages."""
        face = only_face(self._finder.in_photo(photo), name)
        if face.quality < POOR_QUALITY:
            log.warning("%s: the face is small, blurred, dark or turned away; a better photo would match better", name)
        elif share_shown(face.visible) < MOSTLY_SHOWN:
            log.warning("%s: the face is partly hidden; a better photo would match better", name)
        return self.template(face)

    def template(self, face: Face) -> Template:
        learned = self._embedder.template(face.pixels) if self._embedder else np.zeros((len(View), 1, 0))
        modest, commonness = self._modest.template(face), np.array(learned[View.WHOLE, 0] @ self._average)
        return Template(
            modest.astype(np.float16),
            learned.astype(np.float16),
            self._mkd.atoms(face),
            commonness,
            np.array(face.quality),
        )


def only_face(faces: list[Face], name: str) -> Face:
    """The face that a photo is of. Bystanders are smaller, hidden, or cut by its edge."""
    if not faces:
        raise InputError(f"{name}: no face found")
    sizes = np.array([face.box[3] * share_shown(face.visible) for face in faces])
    if len(rivals := np.flatnonzero(sizes >= SIMILAR_SIZE * sizes.max())) > 1:
        places = " and ".join("{:.0f},{:.0f} ({:.0f} x {:.0f})".format(*faces[index].box) for index in rivals)
        raise InputError(f"{name}: {len(rivals)} faces of similar size, at {places}; crop it to one")
    return faces[int(rivals[0])]
