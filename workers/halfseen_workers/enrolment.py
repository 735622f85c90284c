"""From a listed person's photo to its template."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from halfseen_workers.arrays import Array, Image
from halfseen_workers.bundle import Bundle
from halfseen_workers.detection.finder import Finder
from halfseen_workers.errors import InputError
from halfseen_workers.face import Face
from halfseen_workers.identity import load_embedder
from halfseen_workers.learned.embedder import Embedder
from halfseen_workers.mkd.model import MkdModel
from halfseen_workers.modest.model import ModestModel
from halfseen_workers.recipe import INSPECTOR, Recipe
from halfseen_workers.template import Template
from halfseen_workers.views import View, share_shown

SIMILAR_SIZE = 0.8  # a second face that shows this much of the first's area makes the photo ambiguous


@dataclass(frozen=True)
class AverageFace:
    """The mean of the training crops. It shows what an unknown embedder gives every face in common."""

    pixels: Array


class Templater:
    def __init__(self, modest: ModestModel, mkd: MkdModel, embedder: Embedder | None, average: AverageFace) -> None:
        self._modest, self._mkd, self._embedder = modest, mkd, embedder
        self._average = embedder.embed(average.pixels) if embedder else np.zeros(0)

    def template(self, face: Face) -> Template:
        learned = self._embedder.template(face.pixels) if self._embedder else np.zeros((len(View), 1, 0))
        commonness = np.array(learned[View.WHOLE, 0] @ self._average)
        return Template(
            self._modest.template(face).astype(np.float16),
            learned.astype(np.float16),
            self._mkd.atoms(face),
            commonness,
        )


class Enroller:
    def __init__(self, recipe: Recipe) -> None:
        bundle = Bundle(recipe.bundle)
        self._finder = Finder(Path(recipe.detector), INSPECTOR)
        modest, mkd = bundle.part("modest", ModestModel), bundle.part("mkd", MkdModel)
        self._templater = Templater(modest, mkd, load_embedder(recipe), bundle.part("average", AverageFace))

    def enrol(self, photo: Image, name: str) -> Template:
        """`name` is the photo's, for errors."""
        faces = sorted(self._finder.in_photo(photo), key=_area_shown, reverse=True)
        if not faces:
            raise InputError(f"{name}: no face found")
        if len(rivals := [face for face in faces if _area_shown(face) >= SIMILAR_SIZE * _area_shown(faces[0])]) > 1:
            places = " and ".join("{:.0f},{:.0f} ({:.0f} x {:.0f})".format(*face.box) for face in rivals)
            raise InputError(f"{name}: {len(rivals)} faces of similar size, at {places}; crop it to one")
        return self._templater.template(faces[0])


def _area_shown(face: Face) -> float:
    return float(face.box[3] ** 2 * share_shown(face.visible))
