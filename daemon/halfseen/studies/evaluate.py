"""`halfseen evaluate`: each matcher and their fusion, on people whose identity is known."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from halfseen.config import Config
from halfseen.models import choose_models
from halfseen.site_calibration import site_gallery
from halfseen.studies.probes import Probe, split_people, tree_probes, video_probes
from halfseen.studies.tables import read_table
from halfseen.suffixes import FOOTAGE_SUFFIXES
from halfseen.watchlist.enrol import choose_roster, people_in, photos_roster
from halfseen.watchlist.store import name_key
from halfseen_workers.errors import InputError
from halfseen_workers.evaluation.measures import Estimate, Trials
from halfseen_workers.evaluation.visits import best_ratings
from halfseen_workers.fusion.gallery import Gallery
from halfseen_workers.observer import Observer, Spotter

EVERYONE = "all"


@dataclass(frozen=True)
class Result:
    group: str
    matchers: str
    listed_probes: int
    stranger_probes: int
    measures: dict[str, Estimate]
    curve: list[float]  # empty without both kinds of probe


def evaluate(
    config: Config, source: Path, watchlist: Path | None, labels: Path | None, groups: Path | None
) -> list[Result]:
    grouping = {name_key(row["name"]): row["group"] for row in read_table(groups, ["name", "group"])} if groups else {}
    if source.is_file() and not labels:
        raise InputError(f"{source}: give its --labels CSV, or evaluate a folder that has one folder per person")
    people, listed = {} if labels else people_in(source, FOOTAGE_SUFFIXES), None
    if people and not watchlist:
        listed, people = split_people(people)
    recipe = choose_models(config, interactive=True)
    roster = photos_roster(listed, recipe, config.state) if listed else choose_roster(watchlist, recipe, config)
    listing = roster.load()
    tools = Spotter(recipe), Observer(recipe, listing), config.detection
    probes = video_probes(source, labels, *tools) if labels else tree_probes(people, *tools)
    gallery = site_gallery(config.state, recipe, listing, config.false_alert_rate)
    return measure(probes, gallery, recipe.matchers, grouping, config.false_alert_rate)


def measure(
    probes: Iterable[Probe], gallery: Gallery, matchers: list[str], grouping: dict[str, str], rate: float
) -> list[Result]:
    """`grouping` gives the group of a file's name or of a person's."""
    subsets = [subset for size in range(len(matchers), 0, -1) for subset in itertools.combinations(matchers, size)]
    columns = {name_key(person.name): column for column, person in enumerate(gallery.people)}
    names, groups, rows = [], [], []
    for probe in probes:
        names.append(name_key(probe.person))
        groups.append(grouping.get(name_key(probe.path.name)) or grouping.get(names[-1], ""))
        rows.append(np.array([best_ratings(gallery, probe.looks, subset) for subset in subsets], np.float32))
    if not rows or not columns:
        raise InputError("there is nothing to evaluate: no probe, or no listed photo, could be used")
    scores, truth, people = np.array(rows), np.array([columns.get(name, -1) for name in names]), np.array(names)
    members = [(EVERYONE, np.ones(len(rows), bool))]
    members += [(group, np.array(groups) == group) for group in sorted(set(groups) - {""})]
    results = []
    for (group, chosen), (index, subset) in itertools.product(members, enumerate(subsets)):
        trials = Trials(scores[chosen, index], truth[chosen], people[chosen])
        listed, strangers = int((truth[chosen] >= 0).sum()), int((truth[chosen] < 0).sum())
        curve = trials.curve() if listed and strangers else []
        results.append(Result(group, "+".join(subset), listed, strangers, trials.estimates(rate), curve))
    return results
