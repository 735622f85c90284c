"""Identification in single photos: the same matchers and fusion, with one look at each face."""

from pathlib import Path

import numpy as np

from halfseen_workers.arrays import Box, Image
from halfseen_workers.bundle import Bundle
from halfseen_workers.detection.finder import Finder
from halfseen_workers.fusion.evidence import Evidence
from halfseen_workers.fusion.gallery import Gallery
from halfseen_workers.identity import Identity
from halfseen_workers.messages import Match
from halfseen_workers.mkd.dictionary import Dictionary
from halfseen_workers.mkd.model import MkdModel
from halfseen_workers.recipe import INSPECTOR, Recipe, wants_mkd
from halfseen_workers.template import Person, Template
from halfseen_workers.views import View

CANDIDATES = 5


class Identifier:
    def __init__(
        self, recipe: Recipe, people: list[Person], templates: list[Template], false_alert_rate: float
    ) -> None:
        bundle = Bundle(recipe.bundle)
        self._matchers, self._rate = recipe.matchers, false_alert_rate
        self._finder = Finder(Path(recipe.detector), INSPECTOR)
        self._identity = Identity(recipe, bundle)
        self._gallery = Gallery(bundle, recipe, people, templates)
        if "mkd" in recipe.matchers:
            self._mkd = bundle.part("mkd", MkdModel)
            self._dictionary = Dictionary(self._mkd, [template.atoms for template in templates])

    def identify(self, photo: Image) -> list[tuple[Box, list[Match]]]:
        """Each face with its candidates, best first. A photo with no face is matched whole, as a piece of one."""
        faces, results = self._finder.in_photo(photo), []
        for face, answers in zip(faces, self._identity.describe(faces), strict=True):
            if wants_mkd(self._matchers, partial=face.partial):
                answers["mkd"] = self._dictionary.support(self._mkd.probe(face))
            results.append((face.box, self._candidates(Evidence(face.view, face.quality, answers))))
        if faces:
            return results
        answers = {"mkd": self._dictionary.support(self._mkd.probe_piece(photo))} if "mkd" in self._matchers else {}
        return [(np.array([0, 0, *photo.shape[1::-1]]), self._candidates(Evidence(View.CENTRE, 0.5, answers)))]

    def _candidates(self, evidence: Evidence) -> list[Match]:
        scores = self._gallery.score(evidence)
        return self._gallery.matches(evidence, scores, self._rate, most=CANDIDATES) if scores else []
