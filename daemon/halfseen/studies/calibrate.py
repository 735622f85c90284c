"""`halfseen calibrate`: measure what a site's own strangers score. Only statistics of the scores are kept."""

import logging
import math
from pathlib import Path

import numpy as np

from halfseen.config import Config
from halfseen.models import choose_models
from halfseen.parallel import side_by_side
from halfseen.site_calibration import save_site_calibration
from halfseen.studies import footage
from halfseen.suffixes import FOOTAGE_SUFFIXES
from halfseen.terminal import progress
from halfseen.watchlist.enrol import choose_roster
from halfseen_workers.arrays import Array
from halfseen_workers.errors import InputError
from halfseen_workers.evaluation.visits import best_ratings
from halfseen_workers.fusion.calibration import SiteCalibration, stranger_rate
from halfseen_workers.fusion.gallery import Gallery
from halfseen_workers.observer import Observer, Spotter
from halfseen_workers.photos import files_at
from halfseen_workers.training.calibration import fit_tail

log = logging.getLogger(__name__)

LEAST_VISITS = 30


def calibrate(config: Config, places: list[Path], watchlist: Path | None) -> list[str]:
    """Returns what to tell the user."""
    paths = files_at(places, FOOTAGE_SUFFIXES)
    recipe, wanted = choose_models(config, interactive=True), config.false_alert_rate
    listing = choose_roster(watchlist, recipe, config).load()
    spotter, observer, gallery = Spotter(recipe), Observer(recipe, listing), Gallery(recipe, listing, wanted)

    def ratings(path: Path) -> list[Array]:
        faces = footage.faces_in(path, spotter, config.detection)
        return [best_ratings(gallery, observer.looks(face)) for face in faces]

    visits = []
    for _, rated in side_by_side(ratings, progress(paths, "Scoring strangers"), footage.is_photo):
        try:
            visits += rated()
        except InputError as error:
            log.warning("%s; skipped", error)
    if len(visits) < LEAST_VISITS:
        raise InputError(
            f"calibration needs {LEAST_VISITS} faces or visits of unlisted people; there are {len(visits)}"
        )
    scores, rarities = fit_tail(np.concatenate(visits)).tolist()
    site = SiteCalibration(scores, rarities, len(visits))
    saved = save_site_calibration(config.state, recipe, site)

    tops = np.max(visits, axis=1)
    before, after = (
        sum(stranger_rate(top, len(listing.people)) <= wanted for top in each) for each in (tops, site.correct(tops))
    )
    supported = f"That many support a false-alert rate of {site.lowest_rate:.2g} or more."
    if site.lowest_rate > wanted:
        supported += (
            f" A rate of {wanted:g} needs {math.ceil(3 / wanted):,}: until then, this can only make alerts stricter."
        )
    return [
        f"Of {len(visits):,} visits, {before} alert at the starting threshold and {after} at the measured one.",
        supported,
        f"Saved {saved}. A running daemon uses it after a restart.",
    ]
