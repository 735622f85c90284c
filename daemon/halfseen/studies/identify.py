"""`halfseen identify`: photos against the list."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from halfseen.alerts.events import rarity_in_words, whole_pixels
from halfseen.config import Config
from halfseen.models import choose_models
from halfseen.parallel import side_by_side
from halfseen.site_calibration import site_gallery
from halfseen.watchlist.enrol import choose_roster
from halfseen_workers.arrays import Box
from halfseen_workers.errors import InputError
from halfseen_workers.messages import Match
from halfseen_workers.observer import Observer, Spotter
from halfseen_workers.photos import files_at, read_photo

log = logging.getLogger(__name__)

CANDIDATES = 5


def identify_photos(config: Config, places: list[Path], watchlist: Path | None, *, as_json: bool) -> bool:
    """Prints a line a face. Returns whether every photo could be read."""
    paths, recipe = files_at(places), choose_models(config, interactive=True)
    listing = choose_roster(watchlist, recipe, config).load()
    spotter, observer, gallery = (
        Spotter(recipe),
        Observer(recipe, listing),
        site_gallery(config.state, recipe, listing, config.false_alert_rate),
    )

    def lines(path: Path) -> Iterator[str]:
        photo = read_photo(path)
        seen = [(face[0].face.box, observer.looks(face)[0]) for face in spotter.in_photo(photo)]
        for box, evidence in seen or [(np.array([0, 0, *photo.shape[1::-1]]), observer.piece(photo))]:
            matches = gallery.matches(scores, most=CANDIDATES) if (scores := gallery.score(evidence)) else []
            yield (_as_json if as_json else _in_words)(path, box, matches)

    all_read = True
    for _, text in side_by_side(lambda path: "\n".join(lines(path)), paths):
        try:
            print(text(), flush=True)
        except InputError as error:
            log.error("%s", error)
            all_read = False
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
