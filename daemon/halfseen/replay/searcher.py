"""Every stage in one process, for a whole recording at a time. Nothing is written to disk."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

from halfseen.alerts.events import alert_event
from halfseen.cameras import sampled_frames
from halfseen.processes.news import Progress, Raised
from halfseen.processes.plan import Plan
from halfseen.replay.news import Finished, News
from halfseen_workers.bundle import Bundle
from halfseen_workers.detection.finder import Finder
from halfseen_workers.detection.stage import DetectionStage
from halfseen_workers.errors import InputError
from halfseen_workers.fusion.gallery import Gallery
from halfseen_workers.fusion.stage import FusionStage
from halfseen_workers.identity import Identity
from halfseen_workers.messages import Faces, Feedback, Residuals, Vectors
from halfseen_workers.mkd.dictionary import Dictionary
from halfseen_workers.mkd.lasso import wake_numba
from halfseen_workers.mkd.model import MkdModel
from halfseen_workers.recipe import INSPECTOR
from halfseen_workers.template import Listing


class Searcher:
    def __init__(self, plan: Plan, listing: Listing, gallery: Gallery) -> None:
        """Each recording is searched as the plan's one source would be."""
        recipe, bundle = plan.recipe, Bundle(plan.recipe.bundle)
        self._plan, self._gallery = plan, gallery
        self._finder, self._identity = Finder(Path(recipe.detector), INSPECTOR), Identity(recipe, bundle)
        if "mkd" in recipe.matchers:
            self._mkd = bundle.part("mkd", MkdModel)
            with ThreadPoolExecutor(1) as meanwhile:  # once, and not in each process that is forked from this one
                meanwhile.submit(wake_numba)
                self._dictionary = Dictionary(self._mkd).follow(listing)

    def search(self, path: Path) -> Iterator[News]:
        self._finished, self._clock = Finished(), time.process_time()
        try:
            yield from self._play(path)
        except InputError as error:
            self._finished.fault = str(error)
        yield self._finished

    def _play(self, path: Path) -> Iterator[Raised | Progress]:
        plan, source = self._plan, self._plan.sources[0]
        detection = DetectionStage(self._finder, plan.recipe.matchers, source.policy)
        fusion = FusionStage(source.policy, {}, {})
        for frame in sampled_frames(str(path), 0, plan.frames_per_second, self._count):
            self._charge("reader")
            report, holistic, coded = detection.process(frame)
            self._count("tracks", report.begun)
            self._charge("detection")
            for alert in fusion.process(self._gallery, report, self._vectors(holistic), self._residuals(coded)):
                yield Raised(0, alert_event(alert, source.name, live=False).to_json())
            detection.hear(Feedback(0, report.time, fusion.settled()))
            decided = fusion.decided()
            named = {person.name: report.boxes[track] for track, person in decided.items() if track in report.boxes}
            yield Progress(0, report.time, named, report.last)
            self._charge("fusion")

    def _vectors(self, faces: Faces) -> Vectors | None:
        if not faces.by_track:
            return None
        vectors = self._identity.describe(list(faces.by_track.values()))
        for matcher in chain.from_iterable(vectors):
            self._count(matcher, 1)
        self._charge("identity")
        return Vectors(0, faces.time, dict(zip(faces.by_track, vectors, strict=True)))

    def _residuals(self, faces: Faces) -> Residuals | None:
        if not faces.by_track:
            return None
        supports = {track: self._dictionary.support(self._mkd.probe(face)) for track, face in faces.by_track.items()}
        self._count("mkd", len(supports))
        self._charge("mkd")
        return Residuals(0, faces.time, self._gallery.version, supports)

    def _count(self, what: str, amount: int) -> None:
        self._finished.counts[what] += amount

    def _charge(self, stage: str) -> None:
        """With the CPU time since the last charge."""
        before, self._clock = self._clock, time.process_time()
        self._finished.cpu_seconds[stage] += self._clock - before
