"""The command line. Commands import their libraries when they run, so that `--help` is quick."""

import gc
import logging
import signal
import sys
from io import TextIOWrapper
from typing import NoReturn, cast

import typer

from halfseen.cli import (
    alerts,
    audit,
    console,
    demo,
    doctor,
    forward,
    identify,
    models,
    replay,
    running,
    studies,
    watchlist,
)
from halfseen.terminal import start_logging
from halfseen_workers.errors import InputError

log = logging.getLogger(__name__)

app = typer.Typer(
    help="Watch cameras for people on a watch-list, also when the face is partly hidden.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, and so passwords
)
for module in (demo, running, replay, identify, console, forward, doctor, audit, studies, models):
    app.add_typer(module.commands)
app.add_typer(watchlist.app, name="watchlist")
app.add_typer(alerts.app, name="alerts")
app.add_typer(models.app, name="models")


def _interrupt(number: int, frame: object) -> NoReturn:
    for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, signal.SIG_IGN)  # a second Ctrl-C must not cut the clean-up short
    raise KeyboardInterrupt


def main() -> None:
    start_logging()
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")  # names come in any script
    for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if each != signal.SIGHUP or signal.getsignal(each) != signal.SIG_IGN:  # as under nohup
            signal.signal(each, _interrupt)
    try:
        app(prog_name="halfseen")
    except InputError as error:
        log.error("%s", error)
        sys.exit(1)
    except OSError as error:
        log.error("%s", f"{error.filename}: {error.strerror}" if error.filename else error)
        sys.exit(1)
    finally:
        gc.freeze()  # or Python would walk every library's objects on its way out
