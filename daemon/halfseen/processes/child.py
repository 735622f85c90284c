"""One supervised process, through all its replacements: whether it hangs, and when to start the next."""

import logging
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace

from halfseen.processes.job import Job
from halfseen.processes.marker import Marker
from halfseen.processes.scheduling import schedule
from halfseen.processes.usage import Usage, usage
from halfseen.processes.wire import encode

log = logging.getLogger(__name__)

COMMAND = [sys.executable, "-P", "-m", "halfseen.processes"]
SUSPECT_AFTER = 0.7  # seconds without a pulse, from which a process is watched
BLOCKED_SECONDS, COMPUTING_SECONDS = 1.3, 2.0  # that it may then spend so
# The longest silence, however it is spent. A reader may be waiting for its camera.
WORKER_SILENCE, READER_SILENCE, STARTING_SILENCE = 60.0, 40.0, 600.0
FIRST_RETRY, LONGEST_RETRY = 0.1, 30.0
STEADY_SECONDS = 5.0  # a process that worked this long is replaced at once
MOST_CRASHES, SKIP_SECONDS = 3, 60.0  # after so many in a row on one camera, the worker leaves it out for so long
# Frames are megabytes, and glibc would otherwise map and zero fresh pages for each one.
REUSE_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**26)}


class Child:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.failures = 0  # in a row
        self.retry = FIRST_RETRY
        self._marker = Marker(job)
        self._first_started = time.monotonic()
        self._computing_allowed = COMPUTING_SECONDS
        self._crashes: list[int] = []  # the camera that each was busy with
        self.start()

    @property
    def name(self) -> str:
        job = self.job
        if job.stage == "reader":
            return f"reader of {job.plan.sources[job.number].name}"
        return f"{job.stage} worker {job.number}"

    @property
    def ready(self) -> bool:
        return self._ready_since is not None and self.restart_at is None

    @property
    def skipped(self) -> list[int]:
        return [camera for camera, until in self.job.skipped.items() if until > time.monotonic()]

    def start(self) -> None:
        self._heard = time.monotonic()
        self._ready_since: float | None = None
        self._suspected: Usage | None = None
        self.restart_at: float | None = None
        self.drained = False
        self._marker.camera = None
        job = replace(self.job, elapsed=self._heard - self._first_started) if self.failures else self.job
        self.process = subprocess.Popen(
            [*COMMAND, job.stage, str(job.number)],  # the words are for `ps`
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env=REUSE_MEMORY | dict(os.environ),
            process_group=0,  # Ctrl-C reaches the supervisor alone. In a new session, niceness would not count
        )
        schedule(self.process.pid, job)
        self._tell(encode(job)[0].hex().encode() + b"\n")

    def hear(self) -> None:
        self._heard, self._suspected = time.monotonic(), None
        self._ready_since = self._ready_since or self._heard

    def hangs(self) -> bool:
        """Waiting for a core, the disk, a database or a thread that loads the list is no hang."""
        silence = time.monotonic() - self._heard
        if silence < SUSPECT_AFTER:
            return False
        now = usage(self.process.pid)
        then = self._suspected = self._suspected or now
        if now.state == "T" and silence > SUSPECT_AFTER + BLOCKED_SECONDS:  # stopped by a signal
            return True
        if not self.ready:
            return silence > STARTING_SILENCE
        if self.job.stage == "reader":
            return silence > READER_SILENCE
        if now.computing - then.computing > self._computing_allowed:
            self._computing_allowed *= 2  # it may only be slow, and must then get through in the end
            return True
        asleep = now.state == "S" and now.turns == then.turns  # one that waits for a database's lock wakes to try it
        return (asleep and now.idle - then.idle > BLOCKED_SECONDS) or silence > WORKER_SILENCE

    def retire(self) -> None:
        """End it, and set the time for its replacement."""
        killed_from_outside = self.process.poll() in (-signal.SIGKILL, -signal.SIGTERM)
        self.end()
        now = time.monotonic()
        if self._heard - (self._ready_since or now) > STEADY_SECONDS:
            self.failures, self._crashes = 0, []
        self.retry = min(2 * self.retry, LONGEST_RETRY) if self.failures else FIRST_RETRY
        self.restart_at = now + self.retry
        self.failures += 1
        if self._marker.camera is not None and not killed_from_outside and self.job.plan.sources:
            self._blame(self._marker.camera)

    def ask_to_drain(self) -> None:
        self.drained = False
        self._tell(b"d")

    def end(self) -> None:
        """No alert is lost by killing: it is on disk before anyone hears of it."""
        self.process.kill()
        self.process.wait()
        with suppress(BrokenPipeError):
            if self.process.stdin:
                self.process.stdin.close()

    def _blame(self, camera: int) -> None:
        """A frame is never sent twice, but a camera can show the same thing all day. The others must not suffer."""
        self._crashes = [*self._crashes, camera][-10 * MOST_CRASHES :]
        if self._crashes.count(camera) >= MOST_CRASHES:
            name = self.job.plan.sources[camera].name
            log.error("camera %s keeps crashing the %s, which skips it for %d s", name, self.name, SKIP_SECONDS)
            self.job = replace(self.job, skipped=self.job.skipped | {camera: time.monotonic() + SKIP_SECONDS})

    def _tell(self, words: bytes) -> None:
        assert self.process.stdin is not None
        with suppress(BrokenPipeError):  # it has died, which the supervisor will see
            self.process.stdin.write(words)
            self.process.stdin.flush()
