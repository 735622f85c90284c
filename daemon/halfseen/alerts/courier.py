"""Carries alerts from the outbox to Redis, on a thread of its own, for as long as it takes."""

import logging
import threading
from pathlib import Path

from halfseen.alerts.broker import Broker
from halfseen.alerts.outbox import Outbox
from halfseen.watchlist.store import Store
from halfseen_workers.errors import InputError

log = logging.getLogger(__name__)

RETRY_SECONDS = 1.0


class Courier:
    def __init__(self, state: Path, broker: Broker) -> None:
        self._outbox, self._store, self._broker = Outbox(state), Store(state), broker
        self.waiting = self._outbox.count()
        self.fault: str | None = None
        self._woken, self._stopping = threading.Event(), False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        """After one last round. What is not delivered stays in the outbox for the next start."""
        self._stopping = True
        self.wake()
        self._thread.join(timeout=5)

    def _run(self) -> None:
        while True:
            last_round = self._stopping
            self._woken.clear()
            try:
                self._deliver()
            except InputError as error:
                if self.fault is None:
                    log.error("alerts wait in the outbox until this is mended: %s", error)
                self.fault = str(error)
            else:
                if self.fault is not None:
                    log.info("alerts are being delivered again")
                self.fault = None
            if last_round:
                return
            if not self._stopping:
                self._woken.wait(RETRY_SECONDS)

    def _deliver(self) -> None:
        self.waiting = self._outbox.count()
        if not self.waiting:
            self._broker.check()
        while self.waiting and (batch := self._outbox.waiting()):
            removed = self._store.removed()
            for id_, person, event in batch:
                if person not in removed:
                    self._broker.deliver(id_, event)
                self._outbox.done(id_)
            self.waiting = self._outbox.count()
