"""Remove a person from everything in the state folder."""

from pathlib import Path

from halfseen.alerts.outbox import Outbox
from halfseen.watchlist.store import Store
from halfseen.watchlist.templates import TemplateCache
from halfseen_workers.template import Person


def erase(person: Person, state: Path) -> None:
    store = Store(state)
    store.remove(person)
    TemplateCache.of_store(state).keep_only({photo for photos in store.people().values() for photo in photos})
    TemplateCache.of_folders(state).keep_only(set())  # it knows no names, so all of it goes
    Outbox(state).erase(person.id)
