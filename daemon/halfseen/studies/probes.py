"""Faces of known people to evaluate on: from a folder per person, or from a video with labelled boxes."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from halfseen.cameras import open_video, timed_frames
from halfseen.config.cameras import Detection
from halfseen.parallel import side_by_side
from halfseen.studies import footage
from halfseen.studies.tables import read_table
from halfseen.terminal import progress
from halfseen_workers.errors import InputError
from halfseen_workers.fusion.evidence import Evidence
from halfseen_workers.geometry import overlap
from halfseen_workers.observer import Observer, Spotter
from halfseen_workers.photos import read_photo

log = logging.getLogger(__name__)

People = dict[str, list[Path]]
LABEL_NUMBERS = ["frame", "x", "y", "width", "height"]
SAME_FACE_OVERLAP = 0.3


@dataclass(frozen=True)
class Probe:
    person: str
    path: Path
    looks: list[Evidence]  # none if no face was found, which counts as a miss


def split_people(people: People) -> tuple[People, People]:
    """Up to half the people are listed, by their first photo. Everything else is a probe."""
    firsts = {name: next(filter(footage.is_photo, paths), None) for name, paths in people.items() if len(paths) > 1}
    listed = dict([(name, [photo]) for name, photo in firsts.items() if photo][: (len(people) + 1) // 2])
    if not listed:
        raise InputError("nobody has both a photo to list and another file to probe with; or give --watchlist DIR")
    return listed, {
        name: [path for path in paths if path not in listed.get(name, [])] for name, paths in people.items()
    }


def tree_probes(people: People, spotter: Spotter, observer: Observer, detection: Detection) -> Iterator[Probe]:
    def probe(file: tuple[str, Path]) -> Probe:
        name, path = file
        looks = observer.looks(footage.main_face(path, spotter, detection), thorough=True)
        return Probe(name, path, [observer.piece(read_photo(path))] if footage.is_photo(path) and not looks else looks)

    files = progress([(name, path) for name, paths in people.items() for path in paths], "Matching")
    for _, made in side_by_side(probe, files, lambda file: footage.is_photo(file[1])):
        try:
            yield made()
        except InputError as error:
            log.warning("%s; skipped", error)


def video_probes(
    video: Path, labels: Path, spotter: Spotter, observer: Observer, detection: Detection
) -> Iterator[Probe]:
    """One probe a track, named by the label that it lies on most often. A person with no track is a miss."""
    rows = [row for row in read_table(labels, [*LABEL_NUMBERS, "person"]) if row.get("is_face") != "0"]
    try:
        numbers = np.array([[float(row[column]) for column in LABEL_NUMBERS] for row in rows]).reshape(-1, 5)
    except ValueError as error:
        raise InputError(f"{labels}: {error}") from None
    with open_video(str(video), str(video)) as container:
        frame_at = {time: number for number, (time, _) in enumerate(timed_frames(container, str(video)))}
    untracked = {row["person"] for row in rows}
    for glimpses in footage.faces_in(video, spotter, detection):
        votes: Counter[str] = Counter()
        for glimpse in glimpses:
            here = np.flatnonzero(numbers[:, 0] == frame_at[glimpse.time])
            votes.update(
                rows[row]["person"]
                for row in here[overlap(numbers[here, 1:], glimpse.face.box[None])[:, 0] > SAME_FACE_OVERLAP]
            )
        for person, _ in votes.most_common(1):
            untracked.discard(person)
            yield Probe(person, video, observer.looks(glimpses, thorough=True))
    yield from (Probe(person, video, []) for person in sorted(untracked))
