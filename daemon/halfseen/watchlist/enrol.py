"""Turn a folder or the stored list into a roster, making the templates that are missing."""

import hashlib
import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from halfseen.config import Config
from halfseen.parallel import side_by_side
from halfseen.terminal import progress
from halfseen.watchlist.roster import Roster
from halfseen.watchlist.sheets import SHEET, read_rows
from halfseen.watchlist.store import Entry, Store, name_key, photo_hash
from halfseen.watchlist.templates import TemplateCache, fingerprint
from halfseen_workers.errors import InputError
from halfseen_workers.photos import SUFFIXES, list_people, read_file
from halfseen_workers.recipe import Recipe
from halfseen_workers.template import Person, Rule, Template

if TYPE_CHECKING:
    from halfseen_workers.enrolment import Enroller

log = logging.getLogger(__name__)

NO_CAMERA = ""  # a name that no camera has


def _load_enroller(recipe: Recipe) -> "Enroller":
    from halfseen_workers.enrolment import Enroller  # slow to load, and not needed when all is cached

    return Enroller(recipe)


class Templates:
    """A cache, and the means to fill it."""

    def __init__(self, recipe: Recipe, cache: TemplateCache) -> None:
        self._cache, self._models = cache, fingerprint(recipe)
        self._enroller = lru_cache(1)(partial(_load_enroller, recipe))
        self.cached = cache.photos(self._models)

    def make(self, photos: Iterable[tuple[bytes, str]]) -> None:
        """For each photo, given with its label, that has no template. A refusal is logged with its cause."""
        for (content, label), made in side_by_side(self._made, self._lacking(photos)):
            try:
                template, flaw = made()
            except InputError as error:
                log.warning("refused %s", error)
                continue
            if flaw:
                log.warning("%s: %s", label, flaw)
            self._cache.put(self._models, {photo_hash(content): template})
            self.cached.add(photo_hash(content))

    def _lacking(self, photos: Iterable[tuple[bytes, str]]) -> Iterator[tuple[bytes, str]]:
        for content, label in photos:
            if photo_hash(content) not in self.cached:
                self._enroller()  # not in `_made`: a wrong model file is no fault of the photo's
                yield content, label

    def _made(self, photo: tuple[bytes, str]) -> tuple[Template, str | None]:
        from halfseen_workers.enrolment import flaw

        face = self._enroller().face(*photo)
        return self._enroller().template(face), flaw(face)

    def roster(self, people: dict[Person, list[str]]) -> Roster:
        usable = {person: [photo for photo in photos if photo in self.cached] for person, photos in people.items()}
        kept = {person: photos for person, photos in usable.items() if photos}
        return Roster(str(self._cache.path.absolute()), self._models, list(kept), list(kept.values()))


def people_in(tree: Path, suffixes: set[str] = SUFFIXES) -> dict[str, list[Path]]:
    if not (people := _by_name(list_people(tree, suffixes).items())):
        raise InputError(f"{tree}: empty: a watch-list or test set needs a folder of photos for each person")
    return people


def people_in_export(folder: Path) -> dict[str, list[Path]]:
    rows, refusals = read_rows(folder)
    for refusal in refusals:
        log.warning("refused %s", refusal)
    return _by_name((row.name, row.files) for row in rows)


def _by_name(photos_of: Iterable[tuple[str, list[Path]]]) -> dict[str, list[Path]]:
    """Spellings of one name count as one person."""
    names: dict[str, str] = {}
    people: dict[str, list[Path]] = {}
    for name, photos in photos_of:
        try:
            people.setdefault(names.setdefault(name_key(name), name.strip()), []).extend(photos)
        except InputError as error:
            log.warning("refused %s", error)
    return people


def photos_roster(people: dict[str, list[Path]], recipe: Recipe, state: Path) -> Roster:
    """A list for this run alone."""
    templates, hashes = Templates(recipe, TemplateCache.of_folders(state)), {name: set[str]() for name in people}

    def photos() -> Iterator[tuple[bytes, str]]:
        for name, paths in progress(people.items(), "Enrolling"):
            for path in paths:
                try:
                    content = read_file(path)
                except InputError as error:
                    log.warning("refused %s", error)
                    continue
                hashes[name].add(photo_hash(content))
                yield content, str(path)

    templates.make(photos())
    ids = {name: hashlib.sha256(name_key(name).encode()).hexdigest()[:32] for name in people}
    return templates.roster({Person(ids[name], name): sorted(own) for name, own in hashes.items()})


def entries_roster(entries: list[Entry], recipe: Recipe, state: Path) -> Roster:
    """Templates that are missing for these models are made from the stored photos."""
    store, templates = Store(state), Templates(recipe, TemplateCache.of_store(state))
    if missing := [(entry.id, photo) for entry in entries for photo in entry.photos if photo not in templates.cached]:
        templates.make(
            (content, f"a stored photo of person {id_}")
            for id_, photo in progress(missing, "Making templates")
            if (content := store.photo(id_, photo))
        )
    return templates.roster({entry.person: entry.photos for entry in entries})


def stored_roster(recipe: Recipe, config: Config) -> Roster:
    """Everyone to watch for now, with the rules of their lists."""
    TemplateCache.of_folders(config.state)  # its old entries expire even if no folder is used again
    entries = [entry for entry in Store(config.state).entries() if not entry.expired]
    if fault := unknown_lists({entry.list_name for entry in entries}, config):
        log.error("%s. Until then, every camera watches for them", fault)
    rules = {
        each.name: Rule(each.name, each.cameras if each.watched_here else [NO_CAMERA], each.false_alert_rate)
        for each in config.lists
    }
    return replace(
        entries_roster(entries, recipe, config.state),
        rules={entry.id: rules.get(entry.list_name) or Rule(entry.list_name) for entry in entries if entry.list_name},
    )


def unknown_lists(names: set[str], config: Config) -> str | None:
    """A fault, if people are on a list that the configuration lacks."""
    if unknown := sorted(names - {"", *(each.name for each in config.lists)}):
        return (
            f"people are on the list {unknown[0]!r}, which the configuration's [[lists]] lack: "
            "add it there, or move them with `halfseen watchlist edit NAME --list LIST`"
        )
    return None


def choose_roster(tree: Path | None, recipe: Recipe, config: Config) -> Roster:
    if tree:
        people = people_in_export(tree) if (tree / SHEET).exists() else people_in(tree)
        if not (roster := photos_roster(people, recipe, config.state)).people:
            raise InputError(f"{tree}: the watch-list is empty: every photo was refused")
    elif not (roster := stored_roster(recipe, config)).people:
        raise InputError("the watch-list is empty: add someone with `halfseen watchlist add`, or give --watchlist DIR")
    return roster
