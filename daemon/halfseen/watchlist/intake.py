"""Add people to the stored list, from photos and clips. What goes wrong with a file comes back as data."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from halfseen import audit
from halfseen.config import Config
from halfseen.suffixes import VIDEO_SUFFIXES
from halfseen.watchlist.details import Details
from halfseen.watchlist.enrol import entries_roster
from halfseen.watchlist.erase import erase_expired
from halfseen.watchlist.lookalikes import Lookalikes
from halfseen.watchlist.store import Fields, Store, photo_hash
from halfseen.watchlist.templates import TemplateCache
from halfseen_workers.enrolment import Enroller, SeveralFacesError, flaw, only_face
from halfseen_workers.errors import InputError
from halfseen_workers.photos import read_file, read_photo
from halfseen_workers.portrait import cut_portrait, face_in_portrait
from halfseen_workers.recipe import Recipe
from halfseen_workers.template import Person, Template

File = Path | tuple[str, bytes]  # a photo or clip on disk, or a photo's name and content


@dataclass(frozen=True)
class Remark:
    file: str
    message: str  # it starts with the file's name
    faces: list[list[int]] = field(default_factory=list)  # x, y, width and height of each face to choose from
    lookalike: Person | None = None  # who else on the list the face matches


@dataclass
class Report:
    person: Person | None = None  # None if they are not on the list
    added: int = 0
    known: int = 0
    refusals: list[Remark] = field(default_factory=list)
    warnings: list[Remark] = field(default_factory=list)


@dataclass(frozen=True)
class Portrait:
    content: bytes
    source: str  # the hash of the file that it was cut from
    template: Template
    flaw: str | None

    @property
    def exported(self) -> bool:
        return photo_hash(self.content) == self.source


def _is_clip(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


class Intake:
    """Make one for each command or request: it compares faces with the list as it then stands."""

    def __init__(self, config: Config, recipe: Recipe, actor: str) -> None:
        erase_expired(config)
        self._config, self._recipe, self._actor = config, recipe, actor
        self._store, self._cache = Store(config.state), TemplateCache.of_store(config.state)
        self._enroller, roster = Enroller(recipe), entries_roster(self._store.entries(), recipe, config.state)
        self._models, self._lookalikes = roster.models, Lookalikes(recipe, roster)

    def prepare(self, name: str, files: Iterable[Path], face: int | None) -> dict[File, list[Portrait]]:
        """The slow part of `add`, for photos. It changes nothing, so any thread may do it ahead."""
        prepared: dict[File, list[Portrait]] = {}
        for file in files:
            if not _is_clip(file):
                with suppress(InputError):  # `add` will meet it again
                    prepared[file] = self._new_portraits(name, file, str(file), face)
        return prepared

    def add(
        self,
        name: str,
        files: Iterable[File],
        details: Details | None = None,
        *,
        face: int | None = None,
        allow_lookalike: bool = False,
        prepared: dict[File, list[Portrait]] | None = None,
    ) -> Report:
        """List a person, or give a listed one more photos. `face` chooses among a refusal's `faces`, from 1.

        A wrong name or detail raises an InputError, and nothing is added.
        """
        fields, listed = (details or Details()).checked(self._config), self._store.named(name)
        report, accepted = Report(listed.person if listed else None), list[Portrait]()
        if listed and listed.expired and "expires" not in fields:
            report.refusals.append(Remark("", f"{listed.name}: has expired; give a new expiry, or remove them first"))
            return report
        for file in files:
            label = str(file) if isinstance(file, Path) else file[0]
            try:
                if not (portraits := (prepared or {}).get(file) or self._new_portraits(name, file, label, face)):
                    report.known += 1
                    continue
                other = self._lookalikes.of(portraits[0].template)
            except InputError as error:
                boxes = error.boxes if isinstance(error, SeveralFacesError) else []
                report.refusals.append(Remark(label, str(error), [box.round().astype(int).tolist() for box in boxes]))
                continue
            if other and other != report.person:
                remark = Remark(label, f"{label}: the face matches {other.name}, who is listed already", [], other)
                (report.warnings if allow_lookalike else report.refusals).append(remark)
                if not allow_lookalike:
                    continue
            if portraits[0].flaw:
                report.warnings.append(Remark(label, f"{label}: {portraits[0].flaw}"))
            accepted += portraits
        if accepted:
            report.person, report.added = self._keep(name, accepted, fields)
            report.known += len(accepted) - report.added
        if report.person and report.added:
            audit.record(self._config.state, self._actor, "enrolled", report.person.id)
        elif report.person and report.known and self._store.edit(report.person.id, fields):
            audit.record(self._config.state, self._actor, "edited", report.person.id)
        return report

    def _new_portraits(self, name: str, file: File, label: str, choice: int | None) -> list[Portrait]:
        """Best first. There are none if the person has this file already."""
        content = read_file(file) if isinstance(file, Path) else file[1]
        if self._store.has_file(name, source := photo_hash(content)):
            return []
        if face_in_portrait(content) is not None:
            cuts = [content]
        elif isinstance(file, Path) and _is_clip(file):
            from halfseen.watchlist.clips import best_stills  # slow to load, and not needed for a photo

            stills = best_stills(file, self._recipe, self._config.detection, choice)
            cuts = [cut_portrait(still, box, self._enroller.faces(still)) for still, box in stills]
        else:
            faces = self._enroller.faces(photo := read_photo(label, content))
            cuts = [cut_portrait(photo, only_face(faces, label, choice).box, faces)]
        # From what is stored, so that the template is the same when it is made again, or on another host.
        subjects = {cut: self._enroller.face(cut, label) for cut in cuts}
        return [Portrait(cut, source, self._enroller.template(face), flaw(face)) for cut, face in subjects.items()]

    def _keep(self, name: str, portraits: list[Portrait], fields: Fields) -> tuple[Person, int]:
        # Templates first, or a running daemon would make them too.
        self._cache.put(self._models, {photo_hash(each.content): each.template for each in portraits})
        person, added = self._store.add(name, {each.content: each.source for each in portraits}, fields)
        for portrait in portraits:
            if not portrait.exported:  # look-alikes within an export were allowed when they were first enrolled
                self._lookalikes.add(person, portrait.template)
        return person, added
