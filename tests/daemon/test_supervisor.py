import os
import sys
import time
from contextlib import ExitStack
from dataclasses import replace

import pytest

from halfseen.config import load_config
from halfseen.models import choose_models
from halfseen.planning import make_plan
from halfseen.processes import child
from halfseen.processes.job import Pulse
from halfseen.processes.news import Raised
from halfseen.processes.plan import Source
from halfseen.processes.supervisor import Supervisor
from halfseen.processes.transport import Outlet, address
from halfseen.watchlist.roster import Roster
from halfseen_workers.messages import Frame, Vectors
from halfseen_workers.policy import Policy
from support import ROOT


class Pretence:
    def __init__(self, supervisor):
        self.supervisor, self.heard = supervisor, []
        self.workers = list(supervisor.children.values())
        self._outlets = [Outlet([address(each.job.folder, "detection", each.job.number)], 10) for each in self.workers]

    def send(self, message, worker=0):
        self._outlets[worker].send(message)

    def until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            self.heard.append(self.supervisor.listen())

    def done(self):
        return [message.camera for message in self.heard if isinstance(message, Raised)]

    def pulses(self):
        return [message for message in self.heard if isinstance(message, Pulse)]


@pytest.fixture
def pretend(monkeypatch):
    monkeypatch.setattr(child, "COMMAND", [sys.executable, ROOT / "tests" / "pretend_stages.py"])

    def start(cameras, workers=1):
        config = load_config(None, detector="builtin", embedder="none")
        sources = [Source(name, "", Policy()) for name in cameras]
        plan = make_plan(config, choose_models(config, interactive=False), sources, live=True)
        supervisor = Supervisor(replace(plan, workers={"detection": workers}), Roster("", "", [], []))
        stack.enter_context(supervisor).start_workers()
        return Pretence(supervisor)

    with ExitStack() as stack:
        yield start


def test_a_hung_worker_is_replaced_and_a_busy_one_is_not(pretend):
    hung, busy = ["deadlocked", "spinning", "stopped"], ["loading", "locked out", "starved"]
    run = pretend(hung + busy, workers=6)
    for number in range(6):
        run.send(Frame(number, 0, 0), number)
    run.until(lambda: len(run.supervisor.restarts) >= 3 and all(each.ready for each in run.workers))
    run.until(lambda: sorted(run.done()) == [3, 4, 5])
    assert [each.failures for each in run.workers] == [1, 1, 1, 0, 0, 0]


def test_a_camera_that_keeps_crashing_its_worker_is_skipped_after_growing_waits(pretend):
    run = pretend(["crashing", "sound"])
    (worker,), waits = run.workers, []
    for _ in range(child.MOST_CRASHES):
        assert not worker.skipped
        run.send(Frame(0, 0, 0))
        run.until(lambda: worker.restart_at)
        waits.append(worker.retry)
        assert run.supervisor.progressing == (len(waits) == 1)
        run.until(lambda: worker.ready)
    assert waits == [0.1, 0.2, 0.4]
    assert worker.skipped == [0]
    run.send(Frame(0, 1, 0))
    run.send(Frame(1, 1, 0))
    run.until(lambda: run.done() == [1] and any(pulse.counts.get("drops") == {0: 1} for pulse in run.pulses()))
    assert len(run.supervisor.restarts) == child.MOST_CRASHES


def test_a_message_for_another_stage_or_an_unknown_camera_is_counted_and_dropped(pretend):
    run = pretend(["sound"])
    for message in (Vectors(0, 0, {}), Frame(1, 0, 0), Frame(-1, 0, 0), Frame(0, "noon", 0), "text", Frame(0, 0, 0)):
        run.send(message)
    run.until(lambda: run.done() == [0] and sum(pulse.malformed for pulse in run.pulses()) == 5)
    assert not run.supervisor.restarts


def test_a_stop_finishes_waiting_work_and_ends_each_source(pretend):
    run = pretend(["slow", "sound"])
    for frame in (Frame(0, 1, 0), Frame(0, 2, 0), Frame(1, 7, 0), Frame(0, 3, 0)):
        run.send(frame)
    done = [(each.camera, float(each.event)) for each in run.supervisor.stop() if isinstance(each, Raised)]
    assert sorted(done) == [(0, 1), (0, 2), (0, 3), (0, 3.001), (1, 7), (1, 7.001)]


def test_readers_start_in_turn_and_give_way_to_the_workers(pretend, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {0})
    run = pretend(["one", "two", "three"])
    children = run.supervisor.children
    run.supervisor.start_readers()
    assert [*children] == [("detection", 0), ("reader", 0)]
    worker, reader = (os.getpriority(os.PRIO_PROCESS, each.process.pid) for each in children.values())
    assert (worker, reader) == (os.nice(0), min(os.nice(0) + 5, 19))
    assert os.getsid(children["reader", 0].process.pid) == os.getsid(0)  # or Linux would share by session
    run.until(lambda: ("reader", 1) in children)
    list(run.supervisor.stop())
    time.sleep(1)
    run.supervisor.listen()
    assert [*children] == [("detection", 0)]
