"""Starts the processes, listens to them, replaces one that dies or hangs, and stops them in order."""

import logging
import os
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from types import TracebackType

from halfseen.processes.child import Child
from halfseen.processes.following import roster_path
from halfseen.processes.job import Drained, Failure, Job, Link, Pulse
from halfseen.processes.news import Progress, Raised
from halfseen.processes.plan import Plan
from halfseen.processes.shell import MATCHING
from halfseen.processes.transport import Inbox, address
from halfseen.watchlist.roster import Roster
from halfseen_workers.errors import InputError

log = logging.getLogger(__name__)

TEND_SECONDS = 0.1
# The way that a frame's consequences take. Detection comes again, to hear what fusion decided.
STOP_ORDER = (("detection",), ("relay",), MATCHING, ("fusion",), ("detection",), ("evidence",))
STOP_SECONDS = 5.0  # for each of those steps
READER_START_SECONDS, ALL_READERS_SECONDS = 0.7, 8.0  # of one core for each; and at most
LONGEST_SOCKET_FOLDER = 70  # characters; a socket's whole path may have 107

Message = Pulse | Raised | Progress


class Supervisor:
    def __init__(self, plan: Plan, roster: Roster, link: Link | None = None) -> None:
        self.plan, self._link = plan, link
        self.children: dict[tuple[str, int], Child] = {}
        self.restarts: list[str] = []  # stages restarted and not yet counted
        parent = os.environ.get("RUNTIME_DIRECTORY") or tempfile.gettempdir()
        self._folder = tempfile.TemporaryDirectory(
            prefix="halfseen-", dir=parent if len(os.fsencode(parent)) < LONGEST_SOCKET_FOLDER else "/tmp"
        )
        self.inbox = Inbox(address(self._folder.name, "supervisor"), 1000)
        self._serving = self._stopping = False
        self._next_tending = 0.0
        self._readers_due: deque[tuple[float, int]] = deque()  # when, and which camera
        self.publish(roster)

    def __enter__(self) -> "Supervisor":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        for child in self.children.values():
            child.process.kill()
        for child in self.children.values():
            child.end()
        self.inbox.close()
        self._folder.cleanup()

    @property
    def progressing(self) -> bool:
        """Each worker is going round its loop, or its first replacement is on the way. Cameras may be down."""
        return all(child.ready or child.failures <= 1 for child in self._children_of(*self.plan.workers, "relay"))

    def faults(self) -> list[str]:
        return [f"the {child.name} is not running" for child in self.children.values() if not child.ready]

    def publish(self, roster: Roster) -> None:
        """The workers pick it up by themselves."""
        roster.write(roster_path(self._folder.name))

    def spawn_workers(self) -> None:
        for stage, count in self.plan.workers.items():
            for number in range(count):
                self._spawn(stage, number)
        if self._link and self._link.listens:
            self._spawn("relay", 0)

    def start_workers(self) -> None:
        """Returns when all are ready. What stops one from starting stops the run."""
        self.spawn_workers()
        while not all(child.ready for child in self.children.values()):
            self.listen()
        self._serving = True

    def start_readers(self) -> None:
        """One after another, while `listen` is called. All at once, they would hold up the first cameras' alerts."""
        cameras, now = len(self.plan.sources), time.monotonic()
        gap = min(READER_START_SECONDS / len(os.sched_getaffinity(0)), ALL_READERS_SECONDS / cameras)
        self._readers_due = deque((now + camera * gap, camera) for camera in range(cameras))
        self._start_due_readers()

    def stop(self) -> Iterator[Message]:
        """Let each stage finish what the one before has sent, so that open tracks are decided. Yields what is heard."""
        self._stopping = True
        self._readers_due.clear()
        for child in self._children_of("reader"):
            self.children.pop(("reader", child.job.number)).end()
        for stages in STOP_ORDER:
            working = [child for child in self._children_of(*stages) if child.ready]
            for child in working:
                child.ask_to_drain()
            deadline = time.monotonic() + STOP_SECONDS
            while working and time.monotonic() < deadline:
                if message := self.listen():
                    yield message
                working = [child for child in working if not child.drained and child.process.poll() is None]

    def listen(self, seconds: float = 0.1) -> Message | None:
        """The next message, if one comes in time. Live, this also keeps every process running."""
        self._start_due_readers()
        message: Message | Failure | Drained | None = self.inbox.get(seconds)
        recovers = self.plan.live and self._serving
        if self.inbox.malformed and not self.plan.live:
            raise InputError("a worker's message was malformed, and the replay would be incomplete")
        if isinstance(message, Failure) and not recovers:
            raise InputError(message.message)
        if isinstance(message, Pulse | Failure | Drained) and (
            child := self.children.get((message.stage, message.number))
        ):
            if isinstance(message, Pulse):
                child.hear()
            elif isinstance(message, Drained):
                child.drained = True
            else:
                log.error("%s", message.message)
                child.end()
        # Only with nothing unread, or a process would be blamed for pulses that are waiting here.
        if not len(self.inbox) and not self._stopping and time.monotonic() >= self._next_tending:
            self._next_tending = time.monotonic() + TEND_SECONDS
            for child in self.children.values():
                self._tend(child, recovers=recovers)
        return None if isinstance(message, Failure | Drained) else message

    def _tend(self, child: Child, *, recovers: bool) -> None:
        if child.restart_at is not None:
            if time.monotonic() >= child.restart_at:
                self.restarts.append(child.job.stage)
                child.start()
            return
        status = child.process.poll()
        if status is None and not (self.plan.live and child.hangs()):
            return
        fault = f"the {child.name} " + ("hangs" if status is None else f"ended with status {status}")
        if not recovers:
            raise InputError(fault)
        log.error("%s; replacing it", fault)
        child.retire()

    def _start_due_readers(self) -> None:
        while self._readers_due and self._readers_due[0][0] <= time.monotonic():
            self._spawn("reader", self._readers_due.popleft()[1])

    def _spawn(self, stage: str, number: int) -> None:
        self.children[stage, number] = Child(Job(self.plan, self._folder.name, stage, number, link=self._link))

    def _children_of(self, *stages: str) -> list[Child]:
        return [child for child in self.children.values() if child.job.stage in stages]
