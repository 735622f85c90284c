"""Photos and clips, treated alike: each shows some faces, and each face is a list of glimpses."""

from collections.abc import Iterator
from pathlib import Path

from halfseen.cameras import sampled_frames
from halfseen.config.cameras import Detection
from halfseen.parallel import usable_threads
from halfseen_workers import photos
from halfseen_workers.observer import Glimpse, Spotter


def is_photo(path: Path) -> bool:
    return path.suffix.lower() in photos.SUFFIXES


def faces_in(path: Path, spotter: Spotter, detection: Detection) -> Iterator[list[Glimpse]]:
    if is_photo(path):
        yield from spotter.in_photo(photos.read_photo(path))
    else:
        frames = sampled_frames(str(path), 0, detection.frames_per_second, threads=usable_threads())
        yield from spotter.in_clip(frames, detection.smallest_face)


def main_face(path: Path, spotter: Spotter, detection: Detection) -> list[Glimpse]:
    """The face that is largest for longest. Empty if there is none."""
    return max(faces_in(path, spotter, detection), key=lambda face: sum(each.face.box[3] for each in face), default=[])
