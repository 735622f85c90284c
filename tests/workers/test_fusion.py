"""Fusion on made-up people: random vectors, scored by the shipped calibration."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from halfseen_workers.arrays import unit
from halfseen_workers.fusion.allowance import Allowance
from halfseen_workers.fusion.collator import Collator
from halfseen_workers.fusion.evidence import Evidence
from halfseen_workers.fusion.gallery import Gallery, Scores
from halfseen_workers.fusion.normalisation import Cohort, ZtNormaliser
from halfseen_workers.fusion.stage import FusionStage
from halfseen_workers.fusion.traffic import Traffic
from halfseen_workers.messages import Look, Report, Residuals, Vectors
from halfseen_workers.policy import Policy
from halfseen_workers.recipe import BUILTIN_DETECTOR, BUNDLE, Recipe
from halfseen_workers.template import Listing, Person, Rule, Template
from halfseen_workers.training.calibration import fit_tail, logistic_weights
from halfseen_workers.views import View

BOX = np.array([10.0, 10, 50, 60])
RNG = np.random.default_rng(0)
FACES = {name: unit(RNG.normal(size=(8, 128))) for name in ("ada", "bo", "stranger")}


def listing_of(*names, rules=None):
    templates = [Template(np.array([FACES[name]] * len(View)), *[np.zeros(0)] * 3, np.array(1.0)) for name in names]
    listing = Listing.of([Person(name, name) for name in names], templates, repr(names))
    return replace(listing, keys=list(names), rules=rules or {})


def gallery_of(*names, rules=None):
    recipe = Recipe(str(BUILTIN_DETECTOR), None, True, str(BUNDLE), ["modest"])
    return Gallery(recipe, listing_of(*names, rules=rules), 0.001)


def report_of(time, tracks, **changes):
    looks = [Look(track, BOX, View.WHOLE, 0.8, False) for track in tracks]
    report = Report(0, time, 1000 + time, list(tracks), dict.fromkeys(tracks, BOX), 0, looks, bool(looks), False, False)
    return replace(report, **changes)


def watch(script, gallery=None, stage=None):
    """`script` is (start, end, track, whose face). Returns (time, name) of each alert."""
    gallery, stage = gallery or gallery_of("ada", "bo"), stage or FusionStage(Policy(), {}, {})
    rng, alerts = np.random.default_rng(1), []
    for time in np.arange(min(row[0] for row in script), max(row[1] for row in script), 0.5):
        seen = {track: face for start, end, track, face in script if start <= time < end}
        vectors = {track: {"modest": unit(FACES[face] + rng.normal(0, 0.05, (8, 128)))} for track, face in seen.items()}
        alerts += stage.process(gallery, report_of(time, seen), Vectors(0, time, vectors), None)
    return [(alert.time, alert.match.person.name) for alert in alerts]


def test_the_alert_comes_at_the_second_look_and_one_look_is_not_enough():
    assert watch([(0, 5, "a", "ada")]) == [(0.5, "ada")]
    assert watch([(0, 0.5, "a", "ada"), (0, 3, "b", "stranger")]) == []


def test_a_minute_with_two_gaps_and_a_reflection_is_one_visit():
    script = [(0, 20, "a", "ada"), (28, 40, "b", "ada"), (30, 35, "mirror", "ada"), (49, 60, "c", "ada")]
    assert watch(script) == [(0.5, "ada")]


def test_ten_seconds_unseen_start_a_new_visit():
    assert watch([(0, 2, "a", "ada"), (12, 14, "b", "ada")]) == [(0.5, "ada"), (12.5, "ada")]


@pytest.mark.parametrize(("last_seen", "alerts"), [(995, 0), (985, 1), (1000 + 3600, 1)])
def test_a_visit_outlasts_a_restart_and_a_clock_set_back_hides_none(last_seen, alerts):
    assert len(watch([(0, 3, "a", "ada")], stage=FusionStage(Policy(), {"ada": last_seen}, {}))) == alerts


def test_a_track_that_changes_person_is_split():
    assert watch([(0, 30, "a", "stranger"), (30, 32, "a", "ada"), (32, 34, "a", "bo")]) == [(30, "ada"), (32, "bo")]


@pytest.mark.parametrize(("ratio", "alerts"), [(10, [(1, "ada")]), (1000, [(0.5, "ada")])])
def test_a_look_unlike_its_track_alerts_alone_only_if_it_is_far_rarer_than_the_rate(ratio, alerts, monkeypatch):
    gallery = gallery_of("ada", "bo")
    rarity = -np.log10(0.001 / 2 / ratio)
    monkeypatch.setattr(gallery, "ratings", lambda scores, chances, rate: scores.fused * 0 + rarity - np.log10(chances))
    assert watch([(0, 0.5, "a", "stranger"), (0.5, 2, "a", "ada")], gallery) == alerts


def test_a_stranger_who_inherits_a_track_does_not_prolong_the_visit():
    assert watch([(0, 2, "a", "ada"), (2, 20, "a", "stranger"), (15, 17, "b", "ada")]) == [(0.5, "ada"), (15.5, "ada")]


@pytest.mark.parametrize("names", [(), ("ada",), ("ada", "bo")])
def test_short_lists_do_not_name_strangers(names):
    assert watch([(0, 30, "a", "stranger")], gallery_of(*names)) == []


def test_a_person_added_or_removed_in_view_takes_effect_at_once():
    stage = FusionStage(Policy(), {}, {})
    assert watch([(0, 2, "a", "ada")], gallery_of("bo"), stage) == []
    assert watch([(2, 4, "a", "ada")], gallery_of("ada", "bo"), stage) == [(2, "ada")]
    watch([(4, 5, "a", "ada")], gallery_of("bo"), stage)
    assert stage.decided() == {}


@pytest.mark.parametrize(("share", "settled"), [(0.0001, ["a"]), (0.2, []), (0.3, ["a"])])
def test_a_track_settles_when_it_alerts_or_a_quarter_of_strangers_match_as_well(share, settled, monkeypatch):
    gallery, stage = gallery_of("ada", "bo"), FusionStage(Policy(), {}, {})
    rarity = -np.log10(-np.log1p(-share) / 2)
    monkeypatch.setattr(gallery, "ratings", lambda scores, chances, rate: scores.fused * 0 + rarity - np.log10(chances))
    watch([(0, 0.5, "a", "ada")], gallery, stage)
    assert stage.settled() == []
    watch([(0.5, 1, "a", "ada")], gallery, stage)
    assert stage.settled() == settled


@pytest.mark.parametrize("change", ["face", "list"])
def test_a_stranger_is_unsettled_by_another_face_on_the_track_and_by_a_new_list(change, monkeypatch):
    monkeypatch.setattr(Gallery, "ratings", lambda self, scores, chances, rate: scores.fused * 0 - np.log10(chances))
    stage = FusionStage(Policy(), {}, {})
    watch([(0, 2, "a", "stranger")], gallery_of("ada"), stage)
    assert stage.settled() == ["a"]
    if change == "face":
        watch([(2, 2.5, "a", "bo")], gallery_of("ada"), stage)
    else:
        stage.process(gallery_of("ada", "bo"), report_of(2, ["a"], looks=[]), None, None)
    assert stage.settled() == []


def test_identity_vectors_are_averaged_per_channel_by_quality():
    evidence = Evidence(View.WHOLE, 1.0, {"modest": FACES["ada"]})
    evidence.merge(Evidence(View.WHOLE, 0.5, {"modest": FACES["bo"]}))
    np.testing.assert_allclose(evidence.answers["modest"].value, (64 * FACES["ada"] + FACES["bo"]) / 65, atol=1e-4)


def test_residuals_for_another_version_of_the_list_are_not_used():
    support = np.full(101, 0.1)
    gallery = gallery_of("ada")
    assert gallery.score(Evidence(View.UPPER, 1, {"mkd": support}, gallery.version))
    assert gallery.score(Evidence(View.UPPER, 1, {"mkd": support}, "older")) is None


def test_a_photo_that_attracts_all_passers_by_is_discounted():
    traffic = Traffic(3)
    for _ in range(100):
        traffic.add(Scores(View.UPPER, {}, np.array([2.0, -1.0, 9.0])), recognised=2)
    masked, whole = (traffic.discount(Scores(view, {}, np.full(3, 5.0))).fused for view in (View.UPPER, View.WHOLE))
    np.testing.assert_allclose([masked, whole], [[3, 5, 5], [5, 5, 5]], atol=0.25)


def test_zt_normalisation_agrees_with_its_definition():
    rng = np.random.default_rng(2)
    cohort, template, probe = rng.normal(size=(30, 16)), rng.normal(size=16), rng.normal(size=16)
    cohort -= cohort.mean(0)

    def cosine(a, b):
        return a @ b / np.linalg.norm(a) / np.linalg.norm(b)

    def z_norm(model, test):
        scores = [cosine(model, other) for other in cohort if not np.array_equal(other, model)]
        return (cosine(model, test) - np.mean(scores)) / np.std(scores)

    def zt_norm(model, test):
        scores = [z_norm(other, test) for other in cohort]
        return (z_norm(model, test) - np.mean(scores)) / np.std(scores)

    views = len(View)
    normaliser = ZtNormaliser(
        Cohort(np.tile(cohort, (views, 1, 1, 1)), np.zeros((views, 1, 16)), np.tile(np.eye(16), (views, 1, 1, 1))),
        np.tile(template, (views, 1, 1, 1)),
        trust=1,
    )
    expected = (zt_norm(template, probe) + zt_norm(probe, template)) / 2
    assert normaliser.scores(View.WHOLE, probe[None]).item() == pytest.approx(expected, abs=1e-3)


def test_regression_weighs_inputs_by_their_worth():
    rng = np.random.default_rng(3)
    trials = [(rng.normal(size=(3, 10)) + np.outer([2, 1, 0], np.arange(10) == 0), 0) for _ in range(4000)]
    np.testing.assert_allclose(unit(logistic_weights(trials)), unit(np.array([2, 1, 0])), atol=0.04)


def test_the_fitted_tail_is_right_where_there_is_data_and_cautious_beyond():
    scores, rarities = fit_tail(np.random.default_rng(4).normal(size=1_000_000))
    np.testing.assert_allclose(np.interp(norm.isf([1e-1, 1e-2, 1e-3]), scores, rarities), [1, 2, 3], atol=0.05)
    assert 5.3 < np.interp(norm.isf(1e-6), scores, rarities) < 6.1


def test_answers_are_heard_in_frame_order():
    collator = Collator(float("inf"))
    for message in (
        report_of(0, ["a"], awaits_residuals=True),
        report_of(1, ["a"]),
        Vectors(0, 1, {}),
        Vectors(0, 0, {}),
    ):
        collator.add(message, 0)
    assert list(collator.ready(99)) == []
    collator.add(Residuals(0, 0, "", {}), 0)
    assert [(report.time, vectors.time) for report, vectors, _ in collator.ready(99)] == [(0, 0), (1, 1)]


def test_live_fusion_goes_on_without_a_dropped_answer():
    collator = Collator(1.0)
    collator.add(report_of(0, ["a"]), 10)
    assert list(collator.ready(10.5)) == []
    assert [vectors for _, vectors, _ in collator.ready(11.1)] == [None]


def test_a_cool_down_counts_from_the_last_alert_and_outlasts_a_restart():
    script = [(start, start + 2, str(start), "ada") for start in (0, 20, 40, 60, 80)]
    assert [time for time, _ in watch(script, stage=FusionStage(Policy(cool_down=50), {}, {}))] == [0.5, 60.5]
    restarted = FusionStage(Policy(cool_down=50), {}, {"ada": 980})
    assert [time for time, _ in watch(script, stage=restarted)] == [40.5]


@pytest.mark.parametrize(("camera", "alerts"), [("door", 1), ("yard", 0), ("", 1)])
def test_a_list_is_watched_for_on_its_own_cameras_and_in_any_recording(camera, alerts):
    gallery = gallery_of("ada", "bo", rules={"ada": Rule("barred", ["door"])})
    assert len(watch([(0, 3, "a", "ada")], gallery, FusionStage(Policy(camera), {}, {}))) == alerts


def test_a_list_with_a_rate_has_its_own_allowance_within_its_cameras():
    gallery = gallery_of("ada", "bo", "stranger", rules={"ada": Rule("missing", [], 0.05)})
    assert gallery.allowances(Policy("door")) == [Allowance(0.05, 1), Allowance(0.001, 2), Allowance(0.001, 2)]
    strict = Policy("door", false_alert_rate=0.01)
    assert gallery.allowances(strict) == [Allowance(0.01, 1), Allowance(0.01, 2), Allowance(0.01, 2)]


def test_a_cameras_own_rate_decides():
    script = [(start, start + 2, str(start), "stranger") for start in (0, 20)]
    assert watch(script) == []
    assert watch(script, stage=FusionStage(Policy(false_alert_rate=0.999999), {}, {}))


def test_a_gallery_that_followed_changes_reads_only_new_people_and_scores_as_a_fresh_one():
    gallery, look, read = gallery_of("ada", "bo"), Evidence(View.UPPER, 0.8, {"modest": FACES["bo"]}), []
    before = gallery.score(look).fused
    listing = listing_of("stranger", "bo")
    later = gallery.follow(replace(listing, read=lambda places: read.extend(places) or listing.read(places)))
    assert read == [0]
    np.testing.assert_allclose(later.score(look).fused, gallery_of("stranger", "bo").score(look).fused, atol=1e-4)
    np.testing.assert_array_equal(gallery.score(look).fused, before)
    assert later.follow(listing_of()).score(look) is None


def test_averaging_mkds_noisy_votes_does_not_flatter_a_slight_likeness():
    rng, gallery = np.random.default_rng(2), gallery_of("ada", "bo")
    looks = [
        Evidence(View.UPPER, 0.8, {"mkd": np.append(4, rng.exponential(1, 101))}, gallery.version) for _ in range(9)
    ]
    best_alone = max(gallery.score(look).by_matcher["mkd"][0] for look in looks)
    for look in looks[1:]:
        looks[0].merge(look)
    assert 2 < gallery.score(looks[0]).by_matcher["mkd"][0] <= best_alone
