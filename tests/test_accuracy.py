"""Floors on real footage and photos, through the commands that users call."""

import shutil

import cv2
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from skimage import data

from halfseen.demo.clip import COLLINS, HOPPER
from halfseen_workers.photos import read_photo
from support import CROWD, NO_DOWNLOAD, halfseen, json_lines, judge_crowd


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("state")


@pytest.fixture(autouse=True)
def state(cache, monkeypatch):
    """One state folder for all, so that each list is enrolled once."""
    monkeypatch.setenv("HALFSEEN_STATE_DIR", str(cache))


@pytest.fixture(scope="module")
def orl(shared, tmp_path_factory):
    """One photo of each person listed, and three others as probes."""
    folder = tmp_path_factory.mktemp("orl")
    for person in (shared / "data" / "orl").iterdir():
        for part, numbers in (("list", [1]), ("probes", [2, 5, 8])):
            (folder / part / person.name).mkdir(parents=True)
            for number in numbers:
                shutil.copyfile(person / f"{number}.png", folder / part / person.name / f"{number}.png")
    return folder


def rank_1(rows):
    return np.mean([row["image"].split("/")[-2] == row["candidates"][0]["name"] for row in rows])


def test_the_crowd_with_the_test_models(crowd_list, models):
    right, wrong = judge_crowd(json_lines("replay", CROWD, "--watchlist", crowd_list, *models))
    assert len(set(right)) == len(right) >= 10
    assert wrong == []


def test_the_crowd_with_no_download(crowd_list):
    right, wrong = judge_crowd(json_lines("replay", CROWD, "--watchlist", crowd_list, *NO_DOWNLOAD))
    assert len(set(right)) == len(right) >= 7
    assert len(wrong) <= 1


@pytest.mark.parametrize("matcher", ["modest", "mkd", "learned"])
def test_each_matcher_alone_names_people_in_the_crowd(crowd_list, models, matcher):
    alerts = json_lines("replay", CROWD, "--watchlist", crowd_list, *models, "--matchers", matcher)
    right, wrong = judge_crowd(alerts)
    assert len(set(right)) >= 6
    assert len(wrong) <= 1
    assert {name for alert in alerts for name in alert["matchers"]} == {matcher}


@pytest.mark.parametrize(("matcher", "floor"), [("modest", 0.8), ("mkd", 0.85), ("learned", 0.97)])
def test_each_matcher_alone_names_people_in_orl(orl, models, matcher, floor):
    assert (
        rank_1(json_lines("identify", orl / "probes", "--watchlist", orl / "list", *models, "--matchers", matcher))
        >= floor
    )


def test_real_masks_are_matched_among_300(shared, crowd_list, models, tmp_path):
    masks = sorted((shared / "data" / "mfr2").glob("*/mask*"))
    shutil.copytree(crowd_list, tmp_path / "list", copy_function=shutil.copyfile)
    for person in {photo.parent for photo in masks}:
        (tmp_path / "list" / person.name).mkdir()
        shutil.copyfile(min(person.glob("clear*")), tmp_path / "list" / person.name / "1.jpg")
    rows = json_lines("identify", *masks, "--watchlist", tmp_path / "list", "--false-alert-rate", 0.01, *models)
    found = {row["image"] for row in rows if row["alert"] and rank_1([row])}
    assert len(found) >= 0.65 * len(masks)


def test_a_piece_with_no_findable_face_is_matched_whole(hopper_list, tmp_path):
    for name, portrait in (("listed", HOPPER), ("stranger", COLLINS)):
        (x, y), height = portrait.middle, portrait.height
        cv2.imwrite(
            str(tmp_path / f"{name}.png"),
            read_photo(portrait.path)[y - int(0.3 * height) : y + int(0.1 * height), x - int(0.4 * height) : x],
        )
    listed, stranger = json_lines("identify", tmp_path, "--watchlist", hopper_list, *NO_DOWNLOAD)
    assert listed["candidates"][0]["score"] > stranger["candidates"][0]["score"] + 1
    assert not stranger["alert"]


def test_walls_and_the_backs_of_heads_match_nobody(hopper_list, tmp_path):
    rng, portrait = np.random.default_rng(0), read_photo(COLLINS.path)
    for name in ("brick", "grass", "gravel", "page", "checkerboard"):
        for number, side in enumerate((60, 110, 180)):
            cv2.imwrite(str(tmp_path / f"{name}{number}.png"), getattr(data, name)()[:side, :side])
    for number in range(10):
        cv2.imwrite(str(tmp_path / f"plaster{number}.png"), rng.normal(120, 1 + number, (90, 90)).astype(np.uint8))
        strands = cv2.GaussianBlur(rng.normal(0, 150, portrait.shape[:2]), (0, 0), 1, sigmaY=rng.uniform(3, 12))
        head = cv2.ellipse(np.zeros(portrait.shape[:2], np.uint8), (224, 110), (62, 85), 0, 0, 360, 1, -1)
        hair = np.clip(strands + rng.uniform(20, 150), 0, 255)
        cv2.imwrite(
            str(tmp_path / f"head{number}.png"),
            np.where(head[..., None], hair[..., None], portrait)[:260, 100:350].astype(np.uint8),
        )
    rows = json_lines("identify", tmp_path, "--watchlist", hopper_list, *NO_DOWNLOAD)
    assert len(rows) >= 35
    assert [row["image"] for row in rows if row["alert"]] == []


def test_a_blurred_photo_does_not_attract_blurred_strangers(shared, models, tmp_path):
    for number, person in enumerate(sorted((shared / "data/lfw/dev").iterdir())[:170]):
        folder = tmp_path / ("list" if number < 20 else "probes") / person.name
        folder.mkdir(parents=True)
        cv2.imwrite(
            str(folder / "1.png"), cv2.GaussianBlur(read_photo(min(person.iterdir()))[40:-40, 40:-40], (0, 0), 3.5)
        )
    rows = json_lines(
        "identify", tmp_path / "probes", "--watchlist", tmp_path / "list", "--false-alert-rate", 0.02, *models
    )
    assert len(rows) >= 150
    assert sum(row["alert"] for row in rows) <= 6  # the binomial 95% bound


def test_an_unknown_embedder_starts_safe_and_calibrates(shared, orl, yunet, mobilefacenet, clip, hopper_list, tmp_path):
    """The stand-in with its outputs rotated, truncated and shifted far off centre."""
    model, rng = onnx.load(mobilefacenet), np.random.default_rng(0)
    turn = np.linalg.qr(rng.normal(size=(128, 96)))[0].astype(np.float32)
    model.graph.initializer.extend(
        [numpy_helper.from_array(turn, "turn"), numpy_helper.from_array(np.full(96, 0.3, np.float32), "shift")]
    )
    model.graph.node.append(helper.make_node("Gemm", ["fc1", "turn", "shift"], ["altered"]))
    model.graph.output[0].CopyFrom(helper.make_tensor_value_info("altered", onnx.TensorProto.FLOAT, ["n", 96]))
    onnx.save(model, tmp_path / "other.onnx")
    options = ["--detector", yunet, "--embedder", tmp_path / "other.onnx"]
    strangers = json_lines("identify", orl / "probes", "--watchlist", hopper_list, *options)
    assert not any(row["alert"] for row in strangers)
    assert rank_1(json_lines("identify", orl / "probes", "--watchlist", orl / "list", *options)) > 0.95
    (alert,) = json_lines("replay", clip, "--watchlist", hopper_list, *options)
    assert (alert["calibrated"], alert["stranger_rate"]) == (False, None)

    others = sorted((shared / "data/lfw/train").iterdir())[:200]
    options += ["--false-alert-rate", "0.02", "--watchlist", orl / "list"]
    halfseen("calibrate", *others, *options)
    rows = json_lines("identify", orl / "probes", *sorted((shared / "data/lfw/dev").iterdir())[:200], *options)
    listed, strangers = rows[:120], rows[120:]
    assert np.mean([row["alert"] for row in listed]) > 0.9
    assert np.mean([row["alert"] for row in strangers]) < 0.04
    assert listed[0]["candidates"][0]["stranger_rate"] is not None


def test_a_bundle_trained_on_a_small_tree_works(shared, orl, models, tmp_path):
    people = [
        person for person in sorted((shared / "data/lfw/train").iterdir()) if len(list(person.iterdir())) in (2, 3)
    ]
    (tmp_path / "tree").mkdir()
    for person in people[:64]:
        (tmp_path / "tree" / person.name).symlink_to(person)
    halfseen("train", tmp_path / "tree", "--out", tmp_path / "mine.npz", *NO_DOWNLOAD)
    (tmp_path / "site.toml").write_text("[models]\nbundle = 'mine.npz'")
    words = ["identify", orl / "probes", "--watchlist", orl / "list", "--config", tmp_path / "site.toml"]
    assert rank_1(json_lines(*words, *NO_DOWNLOAD)) > 0.8
    with_embedder = json_lines(*words, *models)
    assert rank_1(with_embedder) > 0.95
    assert with_embedder[0]["candidates"][0]["stranger_rate"] is None
