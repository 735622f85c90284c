"""The evidence worker: it draws each live alert's pictures and writes the history, so that no other stage waits."""

import logging
import time
from pathlib import Path

from halfseen.alerts.events import AlertEvent
from halfseen.alerts.outbox import Outbox
from halfseen.alerts.trouble import Trouble
from halfseen.history import pictures
from halfseen.history.store import History, Kind, Record
from halfseen.processes.following import roster_path
from halfseen.processes.shell import Shell
from halfseen.watchlist.roster import Roster
from halfseen_workers.arrays import Array
from halfseen_workers.bundle import Bundle
from halfseen_workers.detection.finder import Finder
from halfseen_workers.errors import InputError
from halfseen_workers.face import Face
from halfseen_workers.messages import Exhibit
from halfseen_workers.mkd.model import MkdModel
from halfseen_workers.recipe import INSPECTOR

log = logging.getLogger(__name__)

CATCH_UP_SECONDS = 1.0
WAITING_EXHIBITS = 32


class Evidence:
    def __init__(self, shell: Shell) -> None:
        self._shell, recipe, state = shell, shell.plan.recipe, Path(shell.plan.state)
        self._history, self._outbox = History(state), Outbox(state)
        self._finder = Finder(Path(recipe.detector), INSPECTOR)
        self._mkd = Bundle(recipe.bundle).part("mkd", MkdModel)
        self._position = 0  # in the outbox
        self._behind = Trouble("alerts are missing from the history", "the history has every alert again")

    def run(self) -> None:
        due = 0.0
        for exhibit in self._shell.messages(self._shell.inbox(WAITING_EXHIBITS)):
            if exhibit is not None:
                self._store(exhibit)
            if time.monotonic() >= due:
                self._catch_up()
                due = time.monotonic() + CATCH_UP_SECONDS

    def _store(self, exhibit: Exhibit) -> None:
        event = AlertEvent.model_validate_json(exhibit.event)
        try:
            self._history.add([event])
            if record := self._history.get(event.id):
                self._history.attach(event.id, self._draw(exhibit, record))
        except InputError as error:
            log.error("the pictures of alert %s are lost: %s", event.id, error)

    def _draw(self, exhibit: Exhibit, record: Record) -> dict[Kind, bytes]:
        """A later exhibit brings a better crop. The other pictures stay those of the decision."""
        drawn: dict[Kind, bytes] = {"crop": pictures.crop(self._finder, exhibit.portrait)}
        if exhibit.scene and "scene" not in record.pictures:
            drawn["scene"] = pictures.scene(self._finder, exhibit.scene)
        if record.event.partial and "regions" not in record.pictures:
            matched = self._matched(exhibit.face, record.event.person.id)
            drawn["regions"] = pictures.regions(self._finder, exhibit.portrait, exhibit.face, matched)
        return drawn

    def _matched(self, face: Face, person: str) -> Array:
        roster = Roster.read(roster_path(self._shell.job.folder))
        if person not in (listed := [each.id for each in roster.people]):
            raise InputError("the person has left the watch-list")
        return self._mkd.matched_regions(face, next(roster.load().read([listed.index(person)])).atoms)

    def _catch_up(self) -> None:
        """The outbox has every alert, also one whose pictures were lost in a crash."""
        oldest = time.time() - self._shell.plan.retention_days * 86400
        try:
            if alerts := self._outbox.alerts(self._position):
                events = (AlertEvent.model_validate_json(text) for _, text in alerts)
                self._history.add(event for event in events if event.seconds >= oldest)
                self._position = alerts[-1][0]
        except InputError as error:
            self._behind.begin(error)
        else:
            self._behind.end()


def run(shell: Shell) -> None:
    Evidence(shell).run()
