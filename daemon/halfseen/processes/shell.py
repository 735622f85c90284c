"""What every supervised process has: its queues, its counters and its pulse."""

import ctypes
import gc
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from halfseen.processes.job import Drained, Job, Pulse
from halfseen.processes.marker import Marker
from halfseen.processes.transport import Inbox, Outlet, address
from halfseen.processes.wire import MalformedError, decode
from halfseen_workers.messages import Faces, Frame, Report, Residuals, Vectors

PULSE_SECONDS = 0.5
QUIET_SECONDS = 0.1
TRIM_SECONDS = 5.0
MATCHING = ("identity", "mkd")  # the stages that keep no state, and so can run anywhere
TAKES: dict[str, Any] = {
    "detection": Frame,
    "identity": Faces,
    "mkd": Faces,
    "relay": Faces,
    "fusion": (Report, Vectors, Residuals),
}
LAST_WAIT = {"fusion": 1.2}  # seconds of quiet before a stage is drained; fusion must first give up on lost answers


def _give_back_memory() -> None:
    """Loading a model, or a burst of work, leaves tens of megabytes free in the middle of glibc's heap."""
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)


class Shell:
    def __init__(self, job: Job) -> None:
        self.job, self.plan = job, job.plan
        self.supervisor = Outlet([address(job.folder, "supervisor")], 1000)
        self.draining = False
        # For the next pulse:
        self.last_frame: float | None = None
        self.trouble = ""
        self.malformed = 0
        self.remote_workers: dict[str, int] = {}
        self._counts: dict[str, dict[int, int]] = defaultdict(Counter)
        self._latencies: list[float] = []
        self._outlets: list[Outlet] = []  # kept open when the job is done: closing one discards what it holds
        self._next_pulse = self._next_trim = 0.0
        self._cpu_when_ready: float | None = None

    def inbox(self, capacity: int, number: int | None = None) -> Inbox:
        mine = address(self.job.folder, self.job.stage, self.job.number if number is None else number)
        return Inbox(mine, capacity, self._count_drop if self.plan.live else None, self.read)

    def outlet(self, stage: str, capacity: int, number: int | None = None) -> Outlet:
        """To one of the stage's workers, or to all of them in turn. Where some may be remote, the relay chooses."""
        if self.job.link and stage in MATCHING and self.job.stage != "relay":
            stage, number = "relay", MATCHING.index(stage)
        numbers = range(self.plan.workers.get(stage, 0)) if number is None else [number]
        targets = [address(self.job.folder, stage, each) for each in numbers]
        self._outlets.append(Outlet(targets, capacity, self._count_drop if self.plan.live else None))
        return self._outlets[-1]

    def read(self, parts: list[Any]) -> Any:
        """A message that is meant for this stage, about one of the run's cameras."""
        try:
            message = decode(parts)
            if not self.takes(message):
                raise MalformedError(f"a {type(message).__name__} that is not for the {self.job.stage} stage")
        except MalformedError as error:
            if not self.plan.live:
                raise RuntimeError(error) from None  # a replay would wait for that message for ever
            self.malformed += 1
            raise
        return message

    def takes(self, message: Any) -> bool:
        return (
            isinstance(message, TAKES.get(self.job.stage, object))
            and hasattr(message, "camera")
            and 0 <= message.camera < len(self.plan.sources)
        )

    def count(self, what: str, camera: int, amount: int = 1) -> None:
        self._counts[what][camera] += amount

    @contextmanager
    def timed(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._latencies.append(time.perf_counter() - started)

    def messages(self, inbox: Inbox) -> Iterator[Any]:
        """None stands for a quiet moment. Without end; when asked to drain, it ends each open source."""
        marker = Marker(self.job)
        latest: dict[int, float] = {}  # each camera's last frame
        quiet = 0.0
        while True:
            if quiet >= LAST_WAIT.get(self.job.stage, QUIET_SECONDS):
                while latest:
                    camera, seconds = latest.popitem()
                    yield Frame(camera, seconds + 1e-3, time.time())
                self.report_drained()
            self.pulse(len(inbox))
            message = inbox.get(QUIET_SECONDS)
            quiet = quiet + QUIET_SECONDS if self.draining and message is None else 0.0
            if message is None:
                marker.camera = None
                self.pulse(at_once=bool(self._counts))
                yield None
            elif self.job.skipped.get(message.camera, 0) > time.monotonic():
                self._count_drop(message)
            else:
                if self.job.stage == "detection" and isinstance(message, Frame):
                    latest[message.camera] = message.time
                marker.camera = message.camera
                with self.timed():
                    yield message

    def report_drained(self) -> None:
        self.draining = False
        self.supervisor.send(Drained(self.job.stage, self.job.number))

    def pulse(self, queue_depth: int = 0, *, at_once: bool = False) -> None:
        if self._cpu_when_ready is None:
            gc.freeze()  # or a full collection would walk every library's objects, for 60 ms
            gc.enable()
            self._cpu_when_ready = time.process_time()
        if self.plan.live and time.monotonic() >= self._next_trim:
            self._next_trim = time.monotonic() + TRIM_SECONDS
            _give_back_memory()
        if at_once or time.monotonic() >= self._next_pulse:
            self._next_pulse = time.monotonic() + PULSE_SECONDS
            self.supervisor.send(
                Pulse(
                    self.job.stage,
                    self.job.number,
                    queue_depth,
                    self._latencies,
                    self._counts,
                    time.process_time() - self._cpu_when_ready,
                    self.last_frame,
                    self.trouble,
                    self.malformed,
                    self.remote_workers,
                )
            )
            self._counts.clear()
            self._latencies, self.malformed = [], 0

    def _count_drop(self, message: Any) -> None:
        self.count("drops", message.camera)
