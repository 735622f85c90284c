"""`halfseen run`: the daemon."""

import logging
import time
from collections import Counter
from contextlib import ExitStack

from halfseen.alerts.broker import Broker
from halfseen.alerts.courier import Courier
from halfseen.cameras.health import CameraHealth
from halfseen.cameras.video import check_video, is_live
from halfseen.config import Config
from halfseen.endpoint import Endpoint
from halfseen.history.expiry import keep_expiring
from halfseen.keys import make_link
from halfseen.metrics import Metrics
from halfseen.models import choose_models
from halfseen.planning import camera_source, make_plan
from halfseen.processes.job import Pulse
from halfseen.processes.news import Raised
from halfseen.processes.supervisor import Supervisor
from halfseen.watchlist.stored_list import StoredList
from halfseen_workers.errors import InputError

log = logging.getLogger(__name__)

REVIEW_SECONDS = 0.25


class Daemon:
    """One configuration's run. `Service` drives it, and makes another at a reload."""

    def __init__(self, config: Config, predecessor: "Daemon | None" = None) -> None:
        if not config.cameras:
            raise InputError("the configuration has no [[cameras]]")
        sources = [camera_source(config, camera) for camera in config.cameras]
        for source in sources:
            if not is_live(source.url):
                check_video(source.url)
        Broker(config.redis)  # refuses settings that can never work; a Redis that is only down is waited for
        link = make_link(config.workers.remote, listens=True) if config.workers.remote else None
        self._config = config
        self._plan = make_plan(config, choose_models(config, interactive=False), sources, live=True)
        self._metrics = Metrics(self._plan, remote=bool(link))
        self._faults = ["starting"]
        self._next_review = 0.0
        with ExitStack() as stack:
            self._list = StoredList(config, self._plan.recipe, stack)
            if not self._list.roster.people and config.watchlist.share == "off" and not predecessor:
                raise InputError("the watch-list is empty: add someone with `halfseen watchlist add`")
            self._endpoint: Endpoint = stack.enter_context(
                Endpoint.at(config.metrics.address, predecessor._endpoint if predecessor else None)
            )
            self._supervisor = stack.enter_context(Supervisor(self._plan, self._list.roster, link))
            self._supervisor.start_workers()
            self._cleanup = stack.pop_all()

    def begin(self) -> None:
        config, at_stop = self._config, self._cleanup.callback
        self._courier = Courier(config)
        at_stop(self._courier.stop)
        self._health = CameraHealth(self._plan)
        at_stop(self._health.stop)
        at_stop(self._list.follow(self._supervisor.publish))
        self._expiring = keep_expiring(config)
        at_stop(self._expiring.stop)
        at_stop(self._drain)
        self._supervisor.start_readers()
        self._review()
        self._endpoint.show(self._metrics.registry, lambda: self._faults)
        log.info("%s", self._watching())

    def tick(self) -> None:
        self._hear(self._supervisor.listen())
        if time.monotonic() >= self._next_review:
            self._review()

    def progressing(self) -> bool:
        """Only what a restart could mend. A camera or a Redis that is down is not that."""
        return self._supervisor.progressing and all(part.alive for part in (self._list, self._expiring, self._courier))

    def summary(self) -> str:
        return "; ".join([self._watching(), *self._faults])

    def refused_reload(self) -> None:
        self._metrics.reloaded.set(False)

    def stop(self) -> None:
        self._cleanup.close()

    def _drain(self) -> None:
        for message in self._supervisor.stop():
            self._hear(message)

    def _hear(self, message: object) -> None:
        if isinstance(message, Pulse):
            self._metrics.record(message)
            self._health.hear(message)
        elif isinstance(message, Raised):
            self._courier.send(message.event)
            self._metrics.count_alert(message.camera)

    def _review(self) -> None:
        self._next_review = time.monotonic() + REVIEW_SECONDS
        metrics, courier, supervisor = self._metrics, self._courier, self._supervisor
        for event in self._health.events():
            courier.send(event.to_json())
        while supervisor.restarts:
            metrics.restarts.labels(supervisor.restarts.pop()).inc()
        metrics.malformed.labels("supervisor").inc(supervisor.inbox.malformed)
        supervisor.inbox.malformed = 0
        children, states = supervisor.children.values(), self._health.states
        skipped = {self._plan.sources[camera].name for child in children for camera in child.skipped}
        list_faults = self._list.faults()
        self._faults = [
            *supervisor.faults(),
            *(f"camera {name} is {state}" for name, state in states.items() if state != "up"),
            *(f"camera {name} is skipped, since it crashes a worker" for name in sorted(skipped)),
            *list_faults,
            *filter(None, [courier.fault, courier.unsafe, self._expiring.fault]),
        ]
        metrics.show_cameras(states, skipped)
        metrics.show_processes(Counter(child.job.stage for child in children if not child.ready))
        metrics.people.set(len(self._list.roster.people))
        metrics.list_current.set(not list_faults)
        metrics.outbox.set(courier.waiting)
        metrics.delivering.set(courier.fault is None)
        metrics.unsafe.set(courier.unsafe is not None)
        metrics.healthy.set(not self._faults)

    def _watching(self) -> str:
        return f"watching {len(self._plan.sources)} camera(s) for {len(self._list.roster.people)} people"
