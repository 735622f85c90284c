"""What every supervised process has: its queues, its counters and its pulse."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from halfseen.processes.job import Job, Pulse
from halfseen.processes.transport import Inbox, Outlet, address

PULSE_SECONDS = 0.5
QUIET_SECONDS = 0.1


class Shell:
    def __init__(self, job: Job) -> None:
        self.job, self.plan = job, job.plan
        self.supervisor = Outlet([address(job.folder, "supervisor")], 1000)
        self.last_frame: float | None = None
        self._counts: dict[str, dict[int, int]] = defaultdict(Counter)
        self._latencies: list[float] = []
        self._outlets: list[Outlet] = []  # kept open when the job is done: closing one discards what it holds
        self._next_pulse = 0.0
        self._cpu_when_ready: float | None = None

    def inbox(self, capacity: int) -> Inbox:
        mine = address(self.job.folder, self.job.stage, self.job.number)
        return Inbox(mine, capacity, self._count_drop if self.plan.live else None)

    def outlet(self, stage: str, capacity: int, number: int | None = None) -> Outlet:
        """To one of the stage's workers, or to all of them in turn."""
        numbers = range(self.plan.workers.get(stage, 0)) if number is None else [number]
        targets = [address(self.job.folder, stage, each) for each in numbers]
        self._outlets.append(Outlet(targets, capacity, self._count_drop if self.plan.live else None))
        return self._outlets[-1]

    def count(self, what: str, camera: int, amount: int = 1) -> None:
        self._counts[what][camera] += amount

    @contextmanager
    def timed(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._latencies.append(time.perf_counter() - started)

    def messages(self, inbox: Inbox) -> Iterator[Any]:
        """Without end. None stands for a quiet moment."""
        while True:
            self.pulse(len(inbox))
            message = inbox.get(QUIET_SECONDS)
            if message is None:
                self.pulse(at_once=bool(self._counts))
                yield None
            else:
                with self.timed():
                    yield message

    def pulse(self, queue_depth: int = 0, *, at_once: bool = False) -> None:
        if self._cpu_when_ready is None:
            self._cpu_when_ready = time.process_time()
        if at_once or time.monotonic() >= self._next_pulse:
            self._next_pulse = time.monotonic() + PULSE_SECONDS
            cpu = time.process_time() - self._cpu_when_ready
            job = self.job
            self.supervisor.send(
                Pulse(job.stage, job.number, queue_depth, self._latencies, self._counts, cpu, self.last_frame)
            )
            self._counts.clear()
            self._latencies = []

    def _count_drop(self, message: Any) -> None:
        self.count("drops", message.camera)
