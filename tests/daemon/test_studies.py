import json
import shutil

import cv2
import pytest

from halfseen.demo.clip import COLLINS, HOPPER, Walk, masked, write_clip
from halfseen.studies.tables import read_table
from support import CROWD, NO_DOWNLOAD, halfseen, json_lines, refusal


def test_verify_is_symmetric_and_takes_stills_and_videos(tmp_path):
    video, covered = tmp_path / "walk.mp4", tmp_path / "masked.png"
    write_clip(video, [Walk(HOPPER, 0, 2, 0.5)], 2)
    cv2.imwrite(str(covered), masked(HOPPER))

    def verify(first, second):
        return json_lines("verify", first, second, *NO_DOWNLOAD)[0]

    assert verify(video, covered) == verify(covered, video)
    assert [verify(video, other)["match"] for other in (covered, video, COLLINS.path)] == [True, True, False]
    assert set(verify(HOPPER.path, COLLINS.path)["matchers"]) == {"modest", "mkd"}


def test_verify_needs_a_face(tmp_path):
    write_clip(tmp_path / "empty.mp4", [], 1)
    assert "empty.mp4: no face found" in refusal("verify", HOPPER.path, tmp_path / "empty.mp4", *NO_DOWNLOAD)


def test_evaluate_a_tree_by_group(shared, models, tmp_path):
    for number in range(1, 9):
        (tmp_path / "tree" / f"s{number}").mkdir(parents=True)
        for photo in ("1.png", "2.png", "3.png"):
            shutil.copyfile(shared / "data/orl" / f"s{number}" / photo, tmp_path / "tree" / f"s{number}" / photo)
    (tmp_path / "groups.csv").write_text("name,group\nS1,<b>\ns8,<b>\n")
    options = ["--groups", tmp_path / "groups.csv", "--html", tmp_path / "report.html"]
    rows = {
        (row["group"], row["matchers"]): row for row in json_lines("evaluate", tmp_path / "tree", *options, *models)
    }
    assert len(rows) == 2 * 7
    fused = rows["all", "modest+mkd+learned"]
    assert (fused["listed_probes"], fused["stranger_probes"], fused["measures"]["rank_1"]["value"]) == (8, 12, 1)
    assert (rows["<b>", "mkd"]["listed_probes"], rows["<b>", "mkd"]["stranger_probes"]) == (2, 3)
    page = (tmp_path / "report.html").read_text()
    assert (page.count("<polyline"), "<b>" in page, "&lt;b&gt;" in page) == (14, False, True)


def test_evaluate_a_labelled_video(shared, models):
    listed = CROWD.with_name("chokepoint_crowd_people") / "listed"
    words = ["evaluate", CROWD, "--labels", CROWD.with_suffix(".csv"), "--watchlist", listed, "--matchers", "learned"]
    (row,) = json_lines(*words, *models)
    assert min(row["listed_probes"], row["stranger_probes"]) >= 12
    assert row["measures"]["rank_1"]["value"] > 0.85


def test_calibration_keeps_only_statistics_and_never_loosens_on_too_little(shared, hopper_list, state):
    def score(rate):
        words = ["identify", HOPPER.path, "--watchlist", hopper_list, "--false-alert-rate", rate]
        return json_lines(*words, *NO_DOWNLOAD)[0]["candidates"][0]["score"]

    before, strangers = score(0.001), sorted((shared / "data/cfp").iterdir())[:6]
    assert "needs 30 faces" in refusal("calibrate", strangers[0], "--watchlist", hopper_list, *NO_DOWNLOAD)
    said = halfseen("calibrate", *strangers, "--watchlist", hopper_list, *NO_DOWNLOAD).stdout
    assert "A rate of 0.001 needs 3,000" in said
    (saved,) = (state / "calibration").iterdir()
    assert {name: len(value) for name, value in json.loads(saved.read_text()).items() if name != "visits"} == {
        "scores": 12,
        "rarities": 12,
    }
    assert score(0.1) != before
    assert score(0.001) == min(before, score(0.1))


@pytest.mark.parametrize(
    "text",
    ["name,group\nAda,a\n", "\ufeffStaff list;\r\n;\r\nGroup;NAME\r\na;Ada\r\n;\r\n", 'name\tgroup\n "Ada" \ta'],
)
def test_tables_read_as_spreadsheets_save_them(tmp_path, text):
    (tmp_path / "table.csv").write_bytes(text.encode())
    assert read_table(tmp_path / "table.csv", ["name", "group"]) == [{"name": "Ada", "group": "a"}]
