"""SQLite files in the state folder: private, versioned, and wiped where something is deleted."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from halfseen_workers.errors import InputError

VERSION = 1


@contextmanager
def transaction(path: Path, schema: str) -> Iterator[sqlite3.Connection]:
    """All of the block's changes, or none. The file is made if it is not there."""
    try:
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=30)) as connection, connection:
            connection.executescript("PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON")
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version == 0:
                connection.executescript(f"BEGIN IMMEDIATE; {schema}; PRAGMA user_version = {VERSION}; COMMIT")
            elif version != VERSION:
                raise InputError(f"{path}: has format {version}, and this halfseen reads format {VERSION}")
            yield connection
    except sqlite3.Error as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}") from None
