"""The recordings that files and folders hold."""

import logging
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import av

from halfseen.cameras import open_video
from halfseen.suffixes import VIDEO_SUFFIXES
from halfseen_workers.errors import InputError
from halfseen_workers.photos import is_hidden

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recording:
    path: Path
    seconds: float
    start: float  # seconds since 1970


def files_in(places: list[Path], report: Callable[[str], None]) -> list[Path]:
    """Each file that is named and the videos under each folder, once each. `report` hears what cannot be listed."""
    seen: set[str] = set()
    others: Counter[str] = Counter()

    def visit(path: Path, *, named: bool) -> Iterator[Path]:
        if (real := os.path.realpath(path)) in seen:
            return
        if os.path.isdir(path):
            seen.add(real)
            try:
                names = sorted((name for name in os.listdir(path) if not is_hidden(name)), key=_by_number)
            except OSError as error:
                report(f"{path}: {error.strerror}")
                return
            for name in names:
                yield from visit(path / name, named=False)
        elif named or path.suffix.lower() in VIDEO_SUFFIXES:
            seen.add(real)
            yield path
        else:
            others[path.suffix.lower() or "no extension"] += 1

    files = [file for place in places for file in visit(place, named=True)]
    if others:
        kinds = ", ".join(kind for kind, _ in others.most_common(5))
        log.info("%d file(s) are left out, as they are not named as videos are (%s)", others.total(), kinds)
    return files


def _by_number(name: str) -> tuple[list[str | int], str]:
    """part2 comes before part10."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", name.lower())], name


def survey(path: Path) -> Recording:
    """Unless told otherwise, a recording is taken to end when its file was last written."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"{path}: not a file")  # a pipe or a device would never end
    with open_video(str(path), str(path)) as container:
        if container.duration:
            seconds = container.duration / av.time_base
        else:  # a raw stream
            stream = container.streams.video[0]
            seconds = sum(packet.size > 0 for packet in container.demux(stream)) / float(stream.guessed_rate or 25)
        return Recording(path, seconds, path.stat().st_mtime - seconds)


def printable(name: Path | str) -> str:
    """A file's name is any bytes, and an event is text."""
    return os.fsencode(name).decode(errors="backslashreplace")
