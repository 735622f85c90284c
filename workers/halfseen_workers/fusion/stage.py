"""The fusion stage for one camera: average each track's looks, score them, and alert once a visit."""

import math

from halfseen_workers.fusion.allowance import Allowance
from halfseen_workers.fusion.calibration import stranger_rate
from halfseen_workers.fusion.evidence import Evidence
from halfseen_workers.fusion.gallery import Gallery
from halfseen_workers.fusion.subject import Subject
from halfseen_workers.fusion.traffic import Traffic
from halfseen_workers.fusion.visits import Visits
from halfseen_workers.messages import Alert, Look, Match, Report, Residuals, Vectors
from halfseen_workers.policy import Policy
from halfseen_workers.recipe import LEAST_LOOKS
from halfseen_workers.template import Person

SAME_PERSON = 0.25  # the least agreement between looks at one person, seconds apart
ALONE = 100  # times rarer that a look which is unlike its track must be, to alert by itself
ORDINARY = 0.25  # a track whose best match this share of strangers would reach seldom alerts later


class FusionStage:
    def __init__(self, policy: Policy, earlier_visits: dict[str, float], earlier_alerts: dict[str, float]) -> None:
        self._policy, self._visits = policy, Visits(earlier_visits, earlier_alerts, policy.cool_down)
        self._allowances: list[Allowance] = []
        self._subjects: dict[str, Subject] = {}
        self._version: str | None = None
        self._traffic = Traffic(0)
        self.filed: dict[str, str] = {}  # by track: the id of the subject that took its look in the latest report

    def decided(self) -> dict[str, Person]:
        """By track. One whose face may have changed needs looks again."""
        return {track: each.person for track, each in self._subjects.items() if each.person and not each.challenger}

    def settled(self) -> list[str]:
        """The tracks that need few more looks: the decided ones, and those that are very likely strangers'."""
        subjects = self._subjects.items()
        return [track for track, each in subjects if (each.person or each.ordinary) and not each.challenger]

    def process(
        self, gallery: Gallery, report: Report, vectors: Vectors | None, residuals: Residuals | None
    ) -> list[Alert]:
        if gallery.version != self._version:
            self._adopt(gallery)
        for track in sorted(self._subjects.keys() - report.alive):
            self._forget(gallery, self._subjects.pop(track))
        alerts, self.filed = [], {}
        for look in report.looks:
            answers = dict(vectors.by_track[look.track]) if vectors else {}
            if residuals and look.track in residuals.by_track:
                answers["mkd"] = residuals.by_track[look.track]
            evidence = Evidence(look.view, look.quality, answers, residuals.roster if residuals else "")
            subject = self._file(gallery, report, look.track, evidence) if answers else None
            if subject and (match := self._decide(gallery, subject, apart=subject is not self._subjects[look.track])):
                self._take_over(gallery, look.track, subject)
                if self._visits.alerts(match.person.id, subject.since, report.time, report.captured):
                    alerts.append(_alert(report, look, subject, match))
        for track, person in self.decided().items():
            if track in report.boxes:
                self._visits.saw(person.id, report.time)
        return alerts

    def _adopt(self, gallery: Gallery) -> None:
        self._version, self._traffic = gallery.version, Traffic(len(gallery.people))
        self._allowances = gallery.allowances(self._policy)
        for subject in self._subjects.values():
            subject.scores, subject.ordinary = None, False
            if subject.person not in gallery.people:
                subject.person = None

    def _file(self, gallery: Gallery, report: Report, track: str, look: Evidence) -> Subject:
        """Add the look to the subject that it shows, so that two people are not averaged.

        A look unlike the track's subject is held apart. If it alerts alone, or the next is like it, the
        track has changed person; if not, it was a bad frame.
        """

        def shows(subject: Subject) -> bool:
            agreement = gallery.agreement(subject.evidence, look)
            return agreement is None or agreement >= SAME_PERSON

        subject = self._subjects.get(track)
        if subject is None:
            subject = self._subjects[track] = Subject(track, report.time)
        elif shows(subject):
            subject.challenger = None
        elif subject.challenger and shows(subject.challenger):
            self._take_over(gallery, track, subject := subject.challenger)
        else:
            subject.challenger = Subject(f"{track}+{round(report.time * 1000)}", report.time)
            subject = subject.challenger
        subject.add(look)
        self.filed[track] = subject.id
        return subject

    def _decide(self, gallery: Gallery, subject: Subject, *, apart: bool) -> Match | None:
        persists = apart or subject.looks >= LEAST_LOOKS
        if subject.person or not persists or not (scores := gallery.score(subject.evidence)):
            return None
        subject.scores = scores
        discounted, chances = self._traffic.discount(scores), subject.evidence.chances
        if apart and not gallery.matches(discounted, ALONE * chances, allowed=self._allowances)[0].alerts:
            return None
        match = gallery.matches(discounted, chances, allowed=self._allowances)[0]
        subject.ordinary = stranger_rate(match.score + math.log10(chances), len(gallery.people)) > ORDINARY
        subject.person = match.person if match.alerts else None
        return match if match.alerts else None

    def _take_over(self, gallery: Gallery, track: str, subject: Subject) -> None:
        if (earlier := self._subjects[track]) is not subject:
            self._forget(gallery, earlier)
            self._subjects[track] = subject

    def _forget(self, gallery: Gallery, subject: Subject) -> None:
        if subject.scores:
            self._traffic.add(subject.scores, gallery.people.index(subject.person) if subject.person else None)


def _alert(report: Report, look: Look, subject: Subject, match: Match) -> Alert:
    return Alert(report.camera, report.time, report.captured, subject.id, look.box, match, look.partial)
