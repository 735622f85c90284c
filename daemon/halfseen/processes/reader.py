"""A camera's reader: sample, decode, gate on motion, and send to the camera's detection worker."""

import logging
import time
from collections.abc import Callable
from contextlib import closing
from math import inf
from pathlib import Path

import av

from halfseen.cameras import is_live, sampled_frames, to_picture
from halfseen.cameras.decoder import Decoder
from halfseen.cameras.feed import Feed, MediaClock, StuckError
from halfseen.cameras.frames import runs, stillness, warner
from halfseen.cameras.packets import SLACK, Coded
from halfseen.cameras.picking import pick
from halfseen.cameras.status import CameraStatus, camera_status
from halfseen.parallel import usable_threads
from halfseen.processes.shell import PULSE_SECONDS, Shell
from halfseen.processes.transport import Outlet
from halfseen_workers.detection.gate import Gate
from halfseen_workers.detection.lookout import Lookout
from halfseen_workers.errors import InputError
from halfseen_workers.messages import Frame

log = logging.getLogger(__name__)

FIRST_RETRY, LONGEST_RETRY = 0.5, 10.0  # seconds
CUT_SECONDS = 2.0  # with no frame, before the open tracks are ended
HALF_RATE_LAG = 1.0  # seconds behind, from which every other sample is left out


class Reader:
    def __init__(self, shell: Shell) -> None:
        self._shell, self._camera = shell, shell.job.number
        source = shell.plan.sources[self._camera]
        self._url, self._name = source.url, f"camera {source.name}"
        self._outlet, self._count = _outlet(shell), _counter(shell)
        self._gate = Gate(self._camera, source.policy)
        self._lookout = Lookout(camera_status(Path(shell.plan.state)).cameras.get(source.name, CameraStatus()).state)
        self._clock = MediaClock(shell.job.elapsed, time.monotonic())
        self._unended: float | None = None  # the time of the last frame sent, until its tracks are ended
        self._shedding = False

    def play_once(self) -> None:
        self._connection()
        log.info("%s: the file has ended", self._name)
        self._idle(inf)

    def watch(self) -> None:
        """Retry for ever. A camera that goes away looks like the end of a file."""
        wait, told = FIRST_RETRY, ""
        while True:
            before, cause = self._shell.last_frame, f"{self._name}: the stream ended"
            try:
                self._connection()
            except InputError as error:
                cause = str(error)
            if self._shell.last_frame != before:
                wait, told = FIRST_RETRY, ""
            if cause != told:
                log.warning("%s; retrying", told := cause)
            self._idle(wait)
            wait = min(2 * wait, LONGEST_RETRY)

    def _connection(self) -> None:
        warn, period = warner(self._name), 1 / self._shell.plan.frames_per_second
        try:
            with closing(Feed(self._url, self._name, self._clock, warn)) as feed:
                decoder = Decoder(feed.connect(self._shell.pulse), self._name, self._count, warn)
                log.info("%s: connected", self._name)
                for _, run in runs(feed.packets(self._count, self._attend)):
                    for coded, frame in pick(run, decoder, period, stillness(self._gate), lambda: self._gate.moved):
                        with self._shell.timed():
                            self._forward(coded, frame, feed.lag)
        finally:
            self._end_tracks()

    def _forward(self, coded: Coded, frame: av.VideoFrame, lag: float) -> None:
        shell, picture = self._shell, to_picture(frame)
        shell.last_frame = time.monotonic()
        self._shedding = lag > HALF_RATE_LAG and not self._shedding and not coded.leads
        if self._shedding:
            self._count("shed_samples", 1)
            return
        captured = time.time() - (shell.last_frame - coded.arrived)
        if sampled := self._gate.admit(coded.time, captured, picture):
            self._unended = coded.time
            self._outlet.send(sampled)
        self._lookout.see(coded.time, picture.luma, self._gate.dots, keyframe=coded.leads, moved=self._gate.moved)
        shell.trouble = self._lookout.trouble or "lagging" * self._clock.slipping

    def _attend(self) -> None:
        """Between packets, and while none comes."""
        if time.monotonic() - (self._shell.last_frame or 0) > CUT_SECONDS:
            self._end_tracks()
        self._shell.pulse()

    def _end_tracks(self) -> None:
        if self._unended is not None:
            self._shell.pulse(at_once=True)
            self._outlet.send(Frame(self._camera, self._unended + SLACK / 2, time.time()))  # a time names one frame
            self._unended = None

    def _idle(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            time.sleep(min(left, PULSE_SECONDS))
            self._shell.pulse()


def _outlet(shell: Shell) -> Outlet:
    return shell.outlet("detection", 3, shell.job.number % shell.plan.workers["detection"])


def _counter(shell: Shell) -> Callable[[str, int], None]:
    return lambda what, amount: shell.count(what, shell.job.number, amount)


def _replay(shell: Shell, path: str) -> None:
    outlet, threads = _outlet(shell), usable_threads()
    for frame in sampled_frames(path, shell.job.number, shell.plan.frames_per_second, _counter(shell), threads):
        shell.pulse(at_once=frame.picture is None)
        outlet.send(frame)


def run(shell: Shell) -> None:
    url = shell.plan.sources[shell.job.number].url
    shell.pulse()
    try:
        if not shell.plan.live:
            _replay(shell, url)
        elif is_live(url):
            Reader(shell).watch()
        else:
            Reader(shell).play_once()
    except StuckError as error:
        raise InputError(str(error)) from None  # and so the reader is replaced
