"""Options that several commands share."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from halfseen_workers.errors import InputError

if TYPE_CHECKING:
    from halfseen.config import Config

ConfigFile = Annotated[Path | None, Option("--config", metavar="FILE", help="A TOML configuration file.")]
Detector = Annotated[str | None, Option(metavar="FILE|builtin", help="The face detector. Default: YuNet.")]
Embedder = Annotated[str | None, Option(metavar="FILE|none", help="The face embedder. Default: SFace.")]
Matchers = Annotated[str | None, Option(metavar="LIST", help="Any of modest,mkd,learned. Default: all.")]
Rate = Annotated[
    float | None,
    Option("--false-alert-rate", metavar="P", help="The share of strangers' visits that may alert. Default: 0.001."),
]
Watchlist = Annotated[Path | None, Option(metavar="DIR", help="A folder per person, used in place of the stored list.")]
Json = Annotated[bool, Option("--json", help="Print JSON lines and nothing else.")]
RedisUrl = Annotated[str | None, Option("--redis", metavar="URL", help="The Redis server.")]


def check_writable(path: Path) -> None:
    """Before the work, not after it."""
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(f"{path}: a file cannot be written there")


def settings(
    file: Path | None,
    detector: str | None = None,
    embedder: str | None = None,
    matchers: str | None = None,
    rate: float | None = None,
) -> "Config":
    from halfseen.config import load_config

    names = None if matchers is None else matchers.lower().replace(",", " ").split()
    return load_config(file, detector=detector, embedder=embedder, matchers=names, false_alert_rate=rate)
