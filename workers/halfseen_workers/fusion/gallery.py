"""The watch-list, ready to score evidence against."""

from dataclasses import dataclass

import numpy as np

from halfseen_workers.arrays import Array
from halfseen_workers.bundle import Bundle
from halfseen_workers.fusion import calibration
from halfseen_workers.fusion.calibration import GROUP_OF, Calibration, subset_of
from halfseen_workers.fusion.evidence import Evidence
from halfseen_workers.fusion.normalisation import Cohort, ListNormaliser, Normaliser, ZtNormaliser, standardise_support
from halfseen_workers.messages import Match
from halfseen_workers.recipe import MATCHERS, Recipe
from halfseen_workers.template import Person, Template


@dataclass(frozen=True)
class Scores:
    """Of one face against every listed person, in standard deviations of strangers' scores."""

    by_matcher: dict[str, Array]
    fused: Array


def stacked(vectors: list[Array]) -> Array:
    """(views, channels, people, dimensions)"""
    return np.stack(vectors, axis=2)


class Gallery:
    def __init__(
        self, bundle: Bundle, recipe: Recipe, people: list[Person], templates: list[Template], version: str = ""
    ) -> None:
        self.people, self.version = people, version
        self._calibration = bundle.part("calibration", Calibration)
        self.calibrated = "learned" not in recipe.matchers or recipe.embedder_id() == bundle.embedder_id
        self.normalisers: dict[str, Normaliser] = {}
        if people and "modest" in recipe.matchers:
            modest = stacked([template.modest for template in templates])
            self.normalisers["modest"] = ZtNormaliser(bundle.part("modest_cohort", Cohort), modest)
        if people and "learned" in recipe.matchers:
            learned = stacked([template.learned for template in templates])
            if self.calibrated:
                self.normalisers["learned"] = ZtNormaliser(bundle.part("learned_cohort", Cohort), learned)
            else:
                self.normalisers["learned"] = ListNormaliser(learned, np.array([each.commonness for each in templates]))

    def score(self, evidence: Evidence) -> Scores | None:
        """None if there is nobody on the list, or no matcher has answered."""
        view, by_matcher = evidence.view, {}
        for matcher, normaliser in self.normalisers.items():
            if matcher in evidence.answers:
                channels = normaliser.scores(view, evidence.answers[matcher].value)
                by_matcher[matcher] = (
                    self._calibration.channel_weights[GROUP_OF[view]] @ channels if matcher == "modest" else channels[0]
                )
        if self.people and "mkd" in evidence.answers and evidence.roster == self.version:
            by_matcher["mkd"] = standardise_support(evidence.answers["mkd"].value)[: len(self.people)]
        if not by_matcher:
            return None
        weights = self._calibration.direction(subset_of(by_matcher), view, evidence.quality)
        return Scores(
            by_matcher, np.sum([weights[MATCHERS.index(name)] * each for name, each in by_matcher.items()], axis=0)
        )

    def matches(
        self, evidence: Evidence, scores: Scores, false_alert_rate: float, *, looks: int = 1, most: int = 1
    ) -> list[Match]:
        """The best candidates. Only the first can alert: a face is one person's."""
        best = np.argsort(-scores.fused, kind="stable")[:most]
        rarities = self._calibration.rarity(subset_of(scores.by_matcher), evidence.view, scores.fused[best])
        allowed = false_alert_rate / (1 if self.calibrated else calibration.UNKNOWN_EMBEDDER_MARGIN)
        found: list[Match] = []
        for index, rarity in zip(best, rarities, strict=True):
            score = float(rarity - np.log10(calibration.chances_taken(looks)))
            rate = calibration.stranger_rate(score, len(self.people))
            parts = {name: float(scores.by_matcher[name][index]) for name in MATCHERS if name in scores.by_matcher}
            found.append(
                Match(
                    self.people[index], score, rate if self.calibrated else None, parts, not found and rate <= allowed
                )
            )
        return found

    def agreement(self, first: Evidence, second: Evidence) -> float | None:
        """How alike two faces are, by the best matcher that saw both: about 0 for two people, up to 1 for one."""
        for matcher in ("learned", "modest"):
            if matcher in self.normalisers and matcher in first.answers and matcher in second.answers:
                one, other = first.answers[matcher].value, second.answers[matcher].value
                return self.normalisers[matcher].agreement(first.view, one, second.view, other)
        return None
