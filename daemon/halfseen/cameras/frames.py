"""A source's frames: all of them, or the samples."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

import av
from av.container import InputContainer

from halfseen.cameras.decoder import Count, Decoded, Decoder
from halfseen.cameras.packets import SLACK, Coded, Packets
from halfseen.cameras.picking import IsStill, pick
from halfseen.cameras.video import open_video, to_picture
from halfseen_workers.detection.gate import Gate
from halfseen_workers.errors import InputError
from halfseen_workers.picture import Picture

log = logging.getLogger(__name__)


def warner(name: str) -> Callable[[str], None]:
    """Says each thing once, however many threads meet it."""
    said, turn = set[str](), threading.Lock()

    def warn(text: str) -> None:
        with turn:
            if text not in said:
                said.add(text)
                log.warning("%s: %s", name, text)

    return warn


def uncounted(what: str, amount: int) -> None:
    pass


def stillness(gate: Gate) -> IsStill:
    return lambda before, after: gate.is_still(to_picture(before), to_picture(after))


def runs(packets: Iterable[Coded]) -> Iterator[tuple[int, Iterator[Coded]]]:
    return groupby(packets, lambda coded: coded.run)


def counted(run: Iterable[Coded], count: Count) -> Iterator[Coded]:
    for coded in run:
        count("frames", bool(coded.packet.size))
        yield coded


def or_refuse(samples: Iterable[Decoded], name: str) -> Iterator[Decoded]:
    empty = True
    for sample in samples:
        empty = False
        yield sample
    if empty:
        raise InputError(f"{name}: has no frame that can be decoded")


def timed_frames(container: InputContainer, name: str, period: float = SLACK) -> Iterator[tuple[float, av.VideoFrame]]:
    """Each frame, or one in each `period`, with its seconds from the start. These rise whatever the timestamps do."""
    packets = Packets(container, warn := warner(name))
    decoder = Decoder(packets, name, uncounted, warn)
    samples = (sample for _, run in runs(packets) for sample in pick(run, decoder, period, lambda *frames: False))
    for coded, frame in or_refuse(samples, name):
        yield coded.time, frame


def first_frames(url: str, name: str, seconds: float) -> Iterator[tuple[float, Picture]]:
    """Five pictures a second from the start of a source, with their times. There is always one."""
    with open_video(url, name) as container:
        start = None
        for time, frame in timed_frames(container, name, 0.2):
            start = time if start is None else start
            yield time - start, to_picture(frame)
            if time - start >= seconds - SLACK:
                return
