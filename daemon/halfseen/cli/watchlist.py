"""`halfseen watchlist`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from halfseen.cli.options import ConfigFile, Detector, Embedder, Json, settings
from halfseen.terminal import progress

if TYPE_CHECKING:
    from halfseen.config import Config

app = typer.Typer(help="Change or show the stored watch-list. A running daemon follows it.", no_args_is_help=True)


@app.command()
def add(
    name: str,
    photos: Annotated[list[Path], Argument(metavar="PHOTO...")],
    config: ConfigFile = None,
    detector: Detector = None,
    embedder: Embedder = None,
) -> None:
    """List a person, or give a listed one more photos."""
    from halfseen.watchlist.store import name_key
    from halfseen_workers.photos import files_at

    name_key(name)
    _enrol(settings(config, detector, embedder), {name: files_at(photos)})


@app.command("import")
def import_tree(
    tree: Annotated[Path, Argument(metavar="DIR")],
    config: ConfigFile = None,
    detector: Detector = None,
    embedder: Embedder = None,
) -> None:
    """List everyone in a folder that has one folder of photos per person."""
    from halfseen.watchlist.enrol import people_in

    _enrol(settings(config, detector, embedder), people_in(tree))


@app.command("list")
def list_people(as_json: Json = False, config: ConfigFile = None) -> None:
    """Show who is listed."""
    from halfseen.watchlist.store import Store

    for person, photos in Store(settings(config).state).people().items():
        row = {"id": person.id, "name": person.name, "photos": len(photos)}
        print(json.dumps(row) if as_json else f"{person.name}\t{len(photos)} photo(s)")


@app.command()
def remove(
    name: str,
    yes: Annotated[bool, Option("--yes", help="Do not ask.")] = False,
    config: ConfigFile = None,
) -> None:
    """Erase a person's photos, templates and undelivered alerts."""
    from halfseen.watchlist.erase import erase
    from halfseen.watchlist.store import Store

    state = settings(config).state
    person = Store(state).find(name)
    if not yes:
        typer.confirm(f"Erase {person.name}?", abort=True)
    erase(person, state)
    print(f"Erased {person.name}.")


def _enrol(config: "Config", people: dict[str, list[Path]]) -> None:
    """Fails only if no photo could be used: each refusal is reported, and the rest is enrolled."""
    from halfseen.models import choose_models
    from halfseen.watchlist.enrol import Enrolment
    from halfseen.watchlist.store import Store
    from halfseen.watchlist.templates import TemplateCache

    store = Store(config.state)
    enrolment = Enrolment(choose_models(config, interactive=True), TemplateCache.of_store(config.state))
    accepted = new = 0
    for name, paths in progress(people.items(), "Enrolling"):
        if photos := enrolment.accepted(paths):
            accepted += len(photos)
            new += store.add(name, photos)
    if not accepted:
        raise typer.Exit(1)
    print(f"{new} photo(s) added, {accepted - new} already listed, {enrolment.refused} refused.")
