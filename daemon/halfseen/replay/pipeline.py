"""One recording, with a process for each stage, as for a live camera."""

import time
from collections.abc import Generator

from halfseen.processes.job import Pulse
from halfseen.processes.news import Progress, Raised
from halfseen.processes.plan import Plan
from halfseen.processes.shell import QUIET_SECONDS
from halfseen.processes.supervisor import Supervisor
from halfseen.replay.news import Finished, News
from halfseen.watchlist.roster import Roster


def search(plan: Plan, roster: Roster) -> Generator[News, None, None]:
    """The plan's one source."""
    finished, cpu_seconds = Finished(), {}
    started, until = time.process_time(), float("inf")
    with Supervisor(plan, roster) as supervisor:
        supervisor.spawn_workers()  # nothing is dropped, so no stage need wait until the later ones have loaded
        supervisor.start_readers()
        while time.monotonic() < until:
            message = supervisor.listen()
            if isinstance(message, Pulse):
                cpu_seconds[message.stage, message.number] = message.cpu_seconds
                finished.counts.update({what: sum(amounts.values()) for what, amounts in message.counts.items()})
            elif isinstance(message, Raised | Progress):
                yield message
            if isinstance(message, Progress) and message.last:
                until = time.monotonic() + 2 * QUIET_SECONDS  # a worker with nothing to do reports its last counts
    for (stage, _), seconds in cpu_seconds.items():
        finished.cpu_seconds[stage] += seconds
    finished.cpu_seconds["supervisor"] = time.process_time() - started
    yield finished
