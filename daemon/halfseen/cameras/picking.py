"""Which frames to sample, chosen before decoding, so that frames which no sample depends on are never decoded.

A packet waits until a sample needs it, and a fresh keyframe discards what is waiting. While nothing moves, the
last two samples before that keyframe wait too. In a hurry, a packet does not wait if the next sample should need it.
Every frame that is decoded is decoded in full.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from math import inf

import av

from halfseen.cameras.decoder import Decoded, Decoder
from halfseen.cameras.packets import SLACK, Coded

RESTING_SAMPLES = 2
SLOWEST_TO_REST = 0.2  # seconds between samples, at which a visit of one second keeps three
MOST_WAITING = 250  # packets

IsStill = Callable[[av.VideoFrame, av.VideoFrame], bool]


def pick(
    run: Iterable[Coded], decoder: Decoder, period: float, is_still: IsStill, hurry: Callable[[], bool] = lambda: False
) -> Iterator[Decoded]:
    """The first frame of each period, counted from the keyframe that leads. They depend on this run alone."""
    rest = RESTING_SAMPLES * period if period <= SLOWEST_TO_REST and not decoder.reorders else 0.0
    shown, previous, still = -inf, None, False

    def eager(coded: Coded) -> bool:
        """A decoder of B-frames is always fed so: it gives up a frame only when it has the next."""
        before_a_sample = coded.slot + period < coded.time + coded.to_fresh - SLACK
        return decoder.reorders or (hurry() and before_a_sample and not coded.fresh and not still)

    def decoded() -> Iterator[Decoded]:
        for coded, due in _needed(_slotted(run, period), rest, lambda: still, eager):
            yield from decoder.decode(coded, wanted=due)
        yield from decoder.finish()

    for coded, frame in decoded():
        if coded.slot > shown:
            before_rest = rest > 0 and period + SLACK < coded.to_fresh <= rest + period + SLACK
            still = before_rest and previous is not None and is_still(previous, frame)
            shown, previous = coded.slot, frame
            yield coded, frame


def _slotted(run: Iterable[Coded], period: float) -> Iterator[tuple[Coded, bool]]:
    """Each with whether it is the earliest of its period so far: with B-frames, an earlier one may follow."""
    origin, earliest = 0.0, deque[Coded](maxlen=16)
    for coded in run:
        origin = coded.time if coded.leads else origin
        coded.slot = origin + (coded.time - origin + min(SLACK, period / 2)) // period * period
        due = coded.time >= 0 and not any(each.slot == coded.slot and each.time <= coded.time for each in earliest)
        if due:
            earliest.append(coded)
        yield coded, due


def _needed(
    run: Iterable[tuple[Coded, bool]], rest: float, still: Callable[[], bool], eager: Callable[[Coded], bool]
) -> Iterator[tuple[Coded, bool]]:
    waiting: list[tuple[Coded, bool]] = []
    owed = False
    for coded, due in run:
        ended = not coded.packet.size
        if coded.fresh and not owed:
            waiting.clear()
        if not ended:
            waiting.append((coded, due))
        owed |= due and not ended
        resting = SLACK < coded.to_fresh <= rest + SLACK and still()
        if eager(coded) or (owed and not resting) or len(waiting) > MOST_WAITING:
            yield from waiting
            waiting, owed = [], False
