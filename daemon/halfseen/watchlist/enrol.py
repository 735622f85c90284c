"""Turn photos into cached templates, and a folder or the stored list into a roster."""

import hashlib
import logging
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from halfseen.terminal import progress
from halfseen.watchlist.roster import Roster
from halfseen.watchlist.store import Store, name_key, photo_hash
from halfseen.watchlist.templates import TemplateCache, fingerprint
from halfseen_workers.errors import InputError
from halfseen_workers.photos import SUFFIXES, list_people, read_photo
from halfseen_workers.recipe import Recipe
from halfseen_workers.template import Person

if TYPE_CHECKING:
    from halfseen_workers.enrolment import Enroller

log = logging.getLogger(__name__)

MOST_MEGABYTES = 256


class Enrolment:
    def __init__(self, recipe: Recipe, cache: TemplateCache) -> None:
        self._recipe, self._cache, self._models = recipe, cache, fingerprint(recipe)
        self._cached = cache.photos(self._models)
        self.refused = 0

    @cached_property
    def _enroller(self) -> "Enroller":
        from halfseen_workers.enrolment import Enroller  # slow to load, and not needed when all is cached

        return Enroller(self._recipe)

    def has(self, photo: str) -> bool:
        return photo in self._cached

    def accepts(self, content: bytes, label: str) -> bool:
        """Whether the photo now has a template. A refusal is logged with its cause."""
        if self.has(photo := photo_hash(content)):
            return True
        enroller = self._enroller  # a wrong model file is no fault of the photo's
        try:
            template = enroller.enrol(read_photo(label, content), label)
        except InputError as error:
            self.refuse(str(error))
            return False
        self._cache.put(self._models, {photo: template})
        self._cached.add(photo)
        return True

    def accepted(self, paths: Iterable[Path]) -> list[bytes]:
        photos = []
        for path in paths:
            try:
                if path.stat().st_size > MOST_MEGABYTES * 2**20:
                    self.refuse(f"{path}: larger than the limit of {MOST_MEGABYTES} MB")
                elif self.accepts(content := path.read_bytes(), str(path)):
                    photos.append(content)
            except OSError as error:
                self.refuse(f"{path}: {error.strerror}")
        return photos

    def refuse(self, cause: str) -> None:
        log.warning("refused %s", cause)
        self.refused += 1

    def roster(self, people: dict[Person, list[str]]) -> Roster:
        kept = {person: photos for person, photos in people.items() if photos}
        return Roster(str(self._cache.path.absolute()), self._models, list(kept), list(kept.values()))


def people_in(tree: Path, suffixes: set[str] = SUFFIXES) -> dict[str, list[Path]]:
    """Folders whose names are one name count as one person."""
    names: dict[str, str] = {}
    people: dict[str, list[Path]] = {}
    for name, photos in list_people(tree, suffixes).items():
        try:
            people.setdefault(names.setdefault(name_key(name), name.strip()), []).extend(photos)
        except InputError as error:
            log.warning("refused %s", error)
    if not people:
        raise InputError(f"{tree}: empty: a watch-list or test set needs a folder of photos for each person")
    return people


def photos_roster(people: dict[str, list[Path]], recipe: Recipe, state: Path) -> Roster:
    """A list for this run alone."""
    enrolment, listed = Enrolment(recipe, TemplateCache.of_folders(state)), {}
    for name, paths in progress(people.items(), "Enrolling"):
        person = Person(hashlib.sha256(name_key(name).encode()).hexdigest()[:32], name)
        listed[person] = sorted({photo_hash(photo) for photo in enrolment.accepted(paths)})
    return enrolment.roster(listed)


def stored_roster(recipe: Recipe, state: Path) -> Roster:
    """Templates that are missing for these models are made from the stored photos."""
    TemplateCache.of_folders(state)  # its old entries expire even if no folder is used again
    store, cache = Store(state), TemplateCache.of_store(state)
    people, enrolment = store.people(), Enrolment(recipe, cache)

    def usable(person: Person, photo: str) -> bool:
        return enrolment.has(photo) or enrolment.accepts(
            store.photo(person, photo), f"a stored photo of person {person.id}"
        )

    return enrolment.roster(
        {person: [photo for photo in photos if usable(person, photo)] for person, photos in people.items()}
    )


def choose_roster(tree: Path | None, recipe: Recipe, state: Path) -> Roster:
    roster = photos_roster(people_in(tree), recipe, state) if tree else stored_roster(recipe, state)
    if tree and not roster.people:
        raise InputError(f"{tree}: the watch-list is empty: every photo was refused")
    if not roster.people:
        raise InputError("the watch-list is empty: add someone with `halfseen watchlist add`, or give --watchlist DIR")
    return roster
