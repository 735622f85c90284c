"""CSV files as spreadsheets save them."""

import csv
import io
from pathlib import Path

from halfseen_workers.errors import InputError


def read_table(path: Path, columns: list[str]) -> list[dict[str, str]]:
    """The rows below the first one that names all of `columns`, in any letter case and with any usual separator."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        for separator in ",;\t":
            rows = (
                [cell.strip() for cell in row]
                for row in csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
            )
            for row in rows:
                if set(columns) <= set(header := [cell.casefold() for cell in row]):
                    return [
                        dict.fromkeys(header, "") | dict(zip(header, row, strict=False)) for row in rows if any(row)
                    ]
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from None
    except csv.Error as error:
        raise InputError(f"{path}: {error}") from None
    raise InputError(f"{path}: no row names the columns {', '.join(columns)}")
