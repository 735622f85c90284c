"""The bundle: everything that `halfseen train` fits, as plain arrays in one .npz file."""

import dataclasses
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from halfseen_workers.errors import InputError
from halfseen_workers.files import write_whole

FORMAT = 1
Part = TypeVar("Part")


class Bundle:
    """Each part is a dataclass of arrays, read only by the process that needs it."""

    def __init__(self, path: str | Path) -> None:
        self._path = path
        with self._open() as arrays:
            if (found := int(arrays["format"])) != FORMAT:
                raise InputError(f"{path}: a bundle of format {found}, and this halfseen reads format {FORMAT}")
            self.embedder_id = str(arrays["embedder_id"])  # the embedder that it was calibrated with

    def part(self, name: str, kind: type[Part]) -> Part:
        with self._open() as arrays:
            return kind(**{key.split(".")[1]: arrays[key] for key in arrays if key.startswith(f"{name}.")})

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            with open(self._path, "rb") as file, np.lib.npyio.NpzFile(file) as arrays:
                yield arrays
        except OSError as error:
            raise InputError(f"{self._path}: {error.strerror}") from None
        except (zipfile.BadZipFile, KeyError, ValueError, TypeError):
            raise InputError(f"{self._path}: not a halfseen bundle") from None


def save_bundle(path: Path, embedder_id: str, parts: dict[str, Any]) -> None:
    arrays = {
        f"{name}.{field.name}": getattr(part, field.name)
        for name, part in parts.items()
        for field in dataclasses.fields(part)
    }
    packed = io.BytesIO()
    np.savez_compressed(packed, format=FORMAT, embedder_id=embedder_id, **arrays)
    write_whole(path, packed.getvalue())
