"""The detection stage for one camera: find faces, follow them, and choose which looks to match."""

from collections import deque
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from halfseen_workers.arrays import Array, Box
from halfseen_workers.detection import motion
from halfseen_workers.detection.budget import Budget
from halfseen_workers.detection.finder import Finder, is_face, is_new
from halfseen_workers.detection.inspector import Sighting
from halfseen_workers.detection.quality import judge
from halfseen_workers.face import CROP_SIZE, Face
from halfseen_workers.geometry import canonical_warp, centre, overlap
from halfseen_workers.messages import Faces, Feedback, Frame, Look, Report
from halfseen_workers.picture import Picture
from halfseen_workers.policy import Policy
from halfseen_workers.recipe import wants_mkd
from halfseen_workers.tracking import Track, Tracker

FEEDBACK_LAG = 0.8  # seconds of media time before fusion's word takes effect
DETECTABLE_FACE = 20  # pixels; frames are reduced until the smallest face wanted is this high
SEARCHED_SIDE = 400  # but never to less than this: it would save little
SIZE_TOLERANCE = 0.85  # faces under this share of the smallest wanted are followed, but not matched
# Between two runs of the detector while faces are being followed. In a crowd the inspector soon slips to a neighbour.
SEARCH_SECONDS, SEARCH_SECONDS_IN_A_CROWD = 0.6, 0.4
CROWDED = 2.0  # face heights between two faces
SAME_PLACE = 0.3  # the least overlap of a followed face with where it was expected
LONGEST_LOSS = 5.0  # seconds for which a face is followed without the detector
_STILL = np.zeros((0, 0), bool)


def _rest(tracks: list[Track]) -> float:
    boxes = np.array([track.box for track in tracks])
    near = np.linalg.norm(centre(boxes)[:, None] - centre(boxes), axis=-1) < CROWDED * boxes[:, 3]
    return SEARCH_SECONDS_IN_A_CROWD if near.sum() > len(tracks) else SEARCH_SECONDS


def _together(earlier: Array | None, later: Array | None) -> Array | None:
    return later if earlier is None or later is None or earlier.shape != later.shape else earlier | later


class DetectionStage:
    def __init__(self, finder: Finder, matchers: Collection[str], policy: Policy) -> None:
        self._finder, self._matchers, self._policy = finder, set(matchers), policy
        self._zoom = DETECTABLE_FACE / policy.smallest_face
        self._tracker = Tracker()
        self._searched = float("-inf")
        self._moved: Array | None = _STILL  # since the last search; None asks for a sweep
        self._budgets: dict[str, Budget] = {}
        self._settled: list[str] = []
        self._feedback: deque[Feedback] = deque(maxlen=100)
        self._unanswered: deque[float] = deque(maxlen=100)

    def hear(self, feedback: Feedback) -> None:
        self._feedback.append(feedback)
        while self._unanswered and self._unanswered[0] <= feedback.time:
            self._unanswered.popleft()

    def awaits_feedback(self, frame: Frame) -> bool:
        """Replay waits while this holds, so that its looks do not depend on the workers' speed."""
        return bool(self._unanswered) and self._unanswered[0] <= frame.time - FEEDBACK_LAG

    def process(self, frame: Frame) -> tuple[Report, Faces, Faces]:
        """The report for fusion, the faces for an identity worker, and those for MKD-SRC."""
        while self._feedback and self._feedback[0].time <= frame.time - FEEDBACK_LAG:
            self._settled = self._feedback.popleft().settled
        self._unanswered.append(frame.time)
        sightings, faces = {}, {}
        if frame.picture is None:
            self._tracker, self._budgets = Tracker(), {}
        else:
            sightings = self._follow(frame, frame.picture)
            faces = self._look(frame.time, frame.picture, sightings)
        holistic = faces if self._matchers - {"mkd"} else {}
        coded = {track: face for track, face in faces.items() if self._needs_mkd(frame.time, track, face)}
        report = Report(
            frame.camera,
            frame.time,
            frame.captured,
            alive=list(self._budgets),
            boxes={track: sighting.box for track, sighting in sightings.items()},
            begun=sum(track.sightings == 1 and track.id in sightings for track in self._tracker.tracks),
            looks=[Look(track, face.box, face.view, face.quality, face.partial) for track, face in faces.items()],
            awaits_vectors=bool(holistic),
            awaits_residuals=bool(coded),
            last=frame.picture is None,
        )
        return report, Faces(frame.camera, frame.time, holistic), Faces(frame.camera, frame.time, coded)

    def _follow(self, frame: Frame, picture: Picture) -> dict[str, Sighting]:
        """While faces are in view the inspector follows them, and the dearer detector runs only now and then."""
        time, tracks = frame.time, self._tracker.living(frame.time)
        self._moved = _together(self._moved, frame.motion)
        if tracks and self._moved is not None and time - self._searched < _rest(tracks) - 0.05:
            in_view = [track for track in tracks if track.seen >= self._searched]
            found = self._glances(time, picture, in_view, {})
            if all(track.id in found or track.sightings > 1 for track in in_view):  # a new one's speed is unknown
                return self._keep(time, found)
        confirmed = self._finder.confirm(picture.luma, self._propose(time, picture))
        self._searched, self._moved = time, _STILL
        owners = self._tracker.update(time, [sighting.box for sighting in confirmed])
        sightings = {track.id: sighting for track, sighting in zip(owners, confirmed, strict=True)}
        for track in sightings:
            self._budgets.setdefault(track, Budget(time)).detected = time
        missed = [track for track in self._tracker.tracks if track.id not in sightings and track.sightings > 1]
        return sightings | self._keep(time, self._glances(time, picture, missed, sightings))

    def _glances(
        self, time: float, picture: Picture, tracks: list[Track], taken: dict[str, Sighting]
    ) -> dict[str, Sighting]:
        """The tracks whose faces are where they were expected."""
        found: dict[str, Sighting] = {}
        for track in tracks:
            if time - self._budgets[track.id].detected < LONGEST_LOSS:
                expected = track.expected(time)
                seen = self._finder.inspector.glance(picture.luma, expected)
                stayed = overlap(seen.box[None], expected[None]).item() > SAME_PLACE
                if stayed and is_face(seen) and is_new(seen.box, [*taken.values(), *found.values()]):
                    found[track.id] = seen
        return found

    def _keep(self, time: float, found: dict[str, Sighting]) -> dict[str, Sighting]:
        for track in self._tracker.tracks:
            if track.id in found:
                track.move(time, found[track.id].box)
        self._budgets = {track.id: self._budgets[track.id] for track in self._tracker.tracks}
        return found

    def _propose(self, time: float, picture: Picture) -> Box:
        zoom = min(1.0, max(self._zoom, SEARCHED_SIDE / max(picture.luma.shape)))
        expected = [track.expected(time) for track in self._tracker.tracks]
        boxes = [np.zeros((0, 4))]
        for window in motion.windows(self._moved, expected, picture.luma.shape):
            left, top, right, bottom = window
            size = max(round((right - left) * zoom), 1), max(round((bottom - top) * zoom), 1)
            image = picture.reduced(window, size, colour=self._finder.detector.wants_colour)
            boxes.append(self._finder.propose(image) / zoom + [left, top, 0, 0])
        return np.concatenate(boxes)

    def _look(self, time: float, picture: Picture, sightings: dict[str, Sighting]) -> dict[str, Face]:
        faces, shape = {}, picture.luma.shape
        for track, glance in sightings.items():
            budget, height, settled = self._budgets[track], glance.box[3], track in self._settled
            wanted = height >= SIZE_TOLERANCE * self._policy.smallest_face and self._policy.covers(glance.box, shape)
            if wanted and budget.take_look(time, height, settled=settled):
                seen = self._finder.inspector.study(picture.luma, glance)
                pixels = picture.cut(canonical_warp(seen.landmarks), CROP_SIZE)
                face = judge(pixels, seen, shape, lost=budget.detected < self._searched)
                shared = "learned" in self._matchers
                faces[track] = replace(face, work=budget.share_work(time, face, settled=settled)) if shared else face
        return faces

    def _needs_mkd(self, time: float, track: str, face: Face) -> bool:
        if self._matchers == {"mkd"}:
            return True
        wanted = wants_mkd(self._matchers, partial=face.partial) and track not in self._settled
        return wanted and self._budgets[track].take_mkd(time, face, patient="learned" in self._matchers)
