"""`halfseen identify`: photos against the list."""

import json
import logging
from pathlib import Path

from halfseen.alerts.events import rarity_in_words, whole_pixels
from halfseen.config import Config
from halfseen.models import choose_models
from halfseen.watchlist.enrol import choose_roster
from halfseen_workers.arrays import Box
from halfseen_workers.errors import InputError
from halfseen_workers.messages import Match
from halfseen_workers.photos import photos_at, read_photo
from halfseen_workers.stills import Identifier

log = logging.getLogger(__name__)


def identify_photos(config: Config, places: list[Path], watchlist: Path | None, *, as_json: bool) -> bool:
    """Prints a line a face. Returns whether every photo could be read."""
    paths, recipe = photos_at(places), choose_models(config, interactive=True)
    roster = choose_roster(watchlist, recipe, config.state)
    identifier = Identifier(recipe, roster.people, roster.templates(), config.false_alert_rate)
    all_read = True
    for path in paths:
        try:
            photo = read_photo(path)
        except InputError as error:
            log.error("%s", error)
            all_read = False
            continue
        for box, matches in identifier.identify(photo):
            print((_as_json if as_json else _in_words)(path, box, matches), flush=True)
    return all_read


def _as_json(path: Path, box: Box, matches: list[Match]) -> str:
    candidates = [
        {
            "name": match.person.name,
            "id": match.person.id,
            "score": round(match.score, 4),
            "stranger_rate": match.stranger_rate,
        }
        for match in matches
    ]
    alert = any(match.alerts for match in matches)
    return json.dumps({"image": str(path), "box": whole_pixels(box), "alert": alert, "candidates": candidates})


def _in_words(path: Path, box: Box, matches: list[Match]) -> str:
    if not matches:
        return f"{path}  no face"
    best = matches[0]
    verdict = "ALERT" if best.alerts else "no alert; closest is"
    return f"{path}  {whole_pixels(box)}  {verdict} {best.person.name}  ({rarity_in_words(best.stranger_rate)})"
