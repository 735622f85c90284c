"""Messages and progress bars. They go to standard error, which leaves standard output to results."""

import logging
import sys
from collections.abc import Collection, Iterable
from typing import TypeVar

Item = TypeVar("Item")


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time: a progress bar replaces the stream, to keep messages above itself.
        print(self.format(record), file=sys.stderr, flush=True)


def start_logging() -> None:
    logging.basicConfig(format="halfseen: %(message)s", handlers=[_Messages()])
    for package in ("halfseen", "halfseen_workers"):
        logging.getLogger(package).setLevel(logging.INFO)


def progress(items: Collection[Item], description: str) -> Iterable[Item]:
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, description, total=len(items), console=Console(stderr=True), transient=True)
