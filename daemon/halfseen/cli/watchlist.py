"""`halfseen watchlist`"""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from halfseen.cli.options import ConfigFile, Detector, Embedder, Json, settings
from halfseen.terminal import progress
from halfseen_workers.errors import InputError

if TYPE_CHECKING:
    from halfseen.config import Config
    from halfseen.watchlist.sheets import Row
    from halfseen.watchlist.store import Entry

log = logging.getLogger(__name__)

app = typer.Typer(help="Change or show the stored watch-list. A running daemon follows it.", no_args_is_help=True)

SHORT_HASH = 8
ListName = Annotated[str | None, Option("--list", metavar="LIST", help="One of the configuration's lists.")]
Reason = Annotated[str | None, Option(metavar="TEXT", help="Why the person is listed.")]
Expires = Annotated[
    str | None, Option(metavar="WHEN", help="When they are erased: a date such as 2031-03-28, 30d, 12h, or never.")
]
Lookalike = Annotated[bool, Option("--allow-lookalike", help="Add a photo even if it matches someone else.")]


@app.command()
def add(
    name: str,
    photos: Annotated[list[Path], Argument(metavar="PHOTO...", help="Photos, video clips, or folders of them.")],
    list_name: ListName = None,
    reason: Reason = None,
    expires: Expires = None,
    face: Annotated[int | None, Option(metavar="N", min=1, help="Which face, by its number in a refusal.")] = None,
    allow_lookalike: Lookalike = False,
    config: ConfigFile = None,
    detector: Detector = None,
    embedder: Embedder = None,
) -> None:
    """List a person, or give a listed one more photos."""
    from halfseen.suffixes import FOOTAGE_SUFFIXES
    from halfseen.watchlist.details import Details
    from halfseen.watchlist.sheets import Row
    from halfseen_workers.photos import files_at

    chosen = settings(config, detector, embedder)
    Details(name, list_name, reason, expires).checked(chosen)
    row = Row(name, name, files_at(photos, FOOTAGE_SUFFIXES), Details(None, list_name, reason, expires), face)
    _enrol(chosen, [row], [], allow_lookalike)


@app.command("import")
def import_people(
    source: Annotated[Path, Argument(metavar="DIR|CSV")],
    list_name: ListName = None,
    reason: Reason = None,
    expires: Expires = None,
    allow_lookalike: Lookalike = False,
    encoding: Annotated[str, Option(metavar="NAME", help="The CSV's, such as cp1252 or utf-16.")] = "utf-8",
    config: ConfigFile = None,
    detector: Detector = None,
    embedder: Embedder = None,
) -> None:
    """List everyone in a folder with a folder per person, in an export, or in a CSV with columns name and photo.

    --list, --reason and --expires are for those whose row gives none.
    """
    from dataclasses import replace

    from halfseen.watchlist.details import Details
    from halfseen.watchlist.sheets import read_rows

    chosen, usual = settings(config, detector, embedder), Details(None, list_name, reason, expires)
    usual.checked(chosen)
    rows, refusals = read_rows(source, encoding)
    _enrol(chosen, [replace(row, details=row.details.over(usual)) for row in rows], refusals, allow_lookalike)


@app.command("list")
def list_people(as_json: Json = False, config: ConfigFile = None) -> None:
    """Show who is listed."""
    from halfseen import audit
    from halfseen.watchlist.store import Store

    state = settings(config).state
    if entries := Store(state).entries():
        audit.record(state, audit.local_actor(), "viewed", "")
    for entry in entries:
        row = _described(entry)
        expiry = row["expires"] and f"{'expired' if entry.expired else 'until'} {row['expires']}"
        cells = [entry.name, f"{len(entry.photos)} photo(s)", entry.list_name, expiry, entry.reason]
        print(json.dumps(row) if as_json else "\t".join(filter(None, cells)))


@app.command()
def show(name: str, as_json: Json = False, config: ConfigFile = None) -> None:
    """Show what is kept of one person."""
    from halfseen import audit
    from halfseen.watchlist.store import Store

    state = settings(config).state
    entry = Store(state).find(name)
    audit.record(state, audit.local_actor(), "viewed", entry.id)
    row, photos = _described(entry), [photo[:SHORT_HASH] for photo in entry.photos]
    if as_json:
        print(json.dumps(row | {"photo_ids": photos}))
    else:
        for key, value in (row | {"photos": " ".join(photos)}).items():
            print(f"{key:9}{value or '-'}")


@app.command()
def edit(
    name: str,
    new_name: Annotated[str | None, Option("--name", metavar="NAME", help="A new name.")] = None,
    list_name: ListName = None,
    reason: Reason = None,
    expires: Expires = None,
    config: ConfigFile = None,
) -> None:
    """Change a person's name, list, reason or expiry. Empty text clears the last three."""
    from halfseen.audit import local_actor
    from halfseen.watchlist import details
    from halfseen.watchlist.store import Store

    chosen, typed = settings(config), details.Details(new_name, list_name, reason, expires)
    if typed == details.Details():
        raise InputError("say what to change: give --name, --list, --reason or --expires")
    entry = Store(chosen.state).find(name)
    print(f"Changed {entry.name}." if details.edit(entry.id, typed, chosen, local_actor()) else "Nothing changed.")
    _share(chosen)


@app.command()
def drop_photo(
    name: str,
    photo: Annotated[str, Argument(help="Its id, as `show` prints it.")],
    config: ConfigFile = None,
) -> None:
    """Erase one of a person's photos, and its templates."""
    from halfseen.audit import local_actor
    from halfseen.watchlist import erase
    from halfseen.watchlist.store import Store

    chosen = settings(config)
    entry = Store(chosen.state).find(name)
    if len(found := [each for each in entry.photos if photo and each.startswith(photo.lower())]) != 1:
        known = ", ".join(each[:SHORT_HASH] for each in entry.photos)
        raise InputError(f"{photo!r} is not the id of one photo of {entry.name}: they are {known}")
    erase.drop_photo(entry.id, found[0], chosen, local_actor())
    print(f"Erased a photo of {entry.name}.")
    _share(chosen)


@app.command()
def remove(
    name: str,
    yes: Annotated[bool, Option("--yes", help="Do not ask.")] = False,
    config: ConfigFile = None,
) -> None:
    """Erase a person's photos, templates, evidence and alerts."""
    from halfseen.audit import local_actor
    from halfseen.watchlist.erase import erase
    from halfseen.watchlist.store import Store

    chosen = settings(config)
    entry = Store(chosen.state).find(name)
    if not yes:
        typer.confirm(f"Erase {entry.name}?", abort=True)
    for notice in erase(entry.id, chosen, local_actor()):
        log.warning("%s", notice)
    print(f"Erased {entry.name}.")


@app.command()
def export(folder: Annotated[Path, Argument(metavar="DIR")], config: ConfigFile = None) -> None:
    """Write the list to a new folder, which `import` reads: watchlist.csv and the photos."""
    from halfseen.audit import local_actor
    from halfseen.watchlist import sheets

    count = sheets.export(folder, settings(config).state, local_actor())
    print(f"Exported {count} {'person' if count == 1 else 'people'}. `remove` does not reach this copy.")


@app.command()
def sync(config: ConfigFile = None) -> None:
    """Exchange changes with the other hosts once. A running daemon or console does so by itself."""
    from halfseen.watchlist.sharing import Sharing

    if (chosen := settings(config)).watchlist.share == "off":
        raise InputError('the watch-list is not shared: set watchlist.share to "authority" or "follower"')
    Sharing(chosen).catch_up()


def _described(entry: "Entry") -> dict[str, Any]:
    from halfseen.watchlist.details import expiry_text

    details = {"list": entry.list_name, "reason": entry.reason, "expires": expiry_text(entry.expires)}
    row = {"id": entry.id, "name": entry.name, "photos": len(entry.photos)}
    return row | {key: value or None for key, value in details.items()}


def _enrol(config: "Config", rows: "list[Row]", refusals: list[str], allow_lookalike: bool) -> None:
    """Fails only if no photo could be used: each refusal is reported, and the rest is enrolled."""
    from halfseen.audit import local_actor
    from halfseen.models import choose_models
    from halfseen.parallel import side_by_side
    from halfseen.watchlist.details import Details
    from halfseen.watchlist.intake import Intake

    intake = Intake(config, choose_models(config, interactive=True), local_actor())
    added, known, refused = 0, 0, len(refusals)
    for refusal in refusals:
        log.warning("refused %s", refusal)
    ahead = side_by_side(lambda row: intake.prepare(row.name, row.files, row.face), progress(rows, "Enrolling"))
    for row, prepared in ahead:
        try:
            row.details.over(Details(row.name)).checked(config)
        except InputError as error:
            log.warning("refused %s: %s", row.place, error)
            refused += 1
            continue
        report = intake.add(
            row.name, row.files, row.details, face=row.face, allow_lookalike=allow_lookalike, prepared=prepared()
        )
        for remark in report.refusals:
            choose = "; choose one with `add --face N` or a CSV column named face" if remark.faces else ""
            insist = "; if they are two people, give --allow-lookalike" if remark.lookalike else ""
            log.warning("refused %s%s%s", remark.message, choose, insist)
        for remark in report.warnings:
            log.warning("%s", remark.message)
        added, known, refused = added + report.added, known + report.known, refused + len(report.refusals)
    if not added + known:
        raise typer.Exit(1)
    print(f"{added} photo(s) added, {known} already listed, {refused} refused.")
    _share(config)


def _share(config: "Config") -> None:
    from halfseen.watchlist.announce import share_now

    for notice in share_now(config):
        log.warning("%s", notice)
