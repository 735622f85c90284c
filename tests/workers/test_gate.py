import av
import cv2
import numpy as np
import pytest

from halfseen.cameras import to_picture
from halfseen.demo.clip import HOPPER
from halfseen_workers.detection.gate import Gate
from halfseen_workers.detection.motion import CELL, dots_of, moved, watched_cells, windows
from halfseen_workers.photos import read_photo
from halfseen_workers.policy import Policy

SCENE = cv2.resize(read_photo(HOPPER.path)[..., 1], (1280, 720))
LEFT, RIGHT = [[0, 0], [0.5, 0], [0.5, 1], [0, 1]], [[0.5, 0], [1, 0], [1, 1], [0.5, 1]]


def picture(grey):
    return to_picture(av.VideoFrame.from_ndarray(grey, format="gray"))


def test_a_change_of_exposure_is_not_motion_but_a_small_thing_is():
    dimmer = cv2.convertScaleAbs(SCENE, alpha=0.8)
    before = dots_of(dimmer)
    assert not moved(dots_of(SCENE), before).any()
    dimmer[300:330, 900:925] += 100
    ((left, top, right, bottom),) = windows(moved(before, dots_of(dimmer)), [], SCENE.shape)
    assert 800 < left <= 900 < 925 <= right < 1000
    assert 200 < top <= 300 < 330 <= bottom < 400


@pytest.mark.parametrize(
    ("policy", "sent"),
    [(Policy(), 10), (Policy(watch=[RIGHT]), 10), (Policy(watch=[LEFT]), 2), (Policy(ignore=[RIGHT]), 2)],
)
@pytest.mark.parametrize("size", [(1280, 720), (640, 480)])
def test_motion_where_nobody_watches_leaves_one_frame_a_second(policy, sent, size):
    gate, frames = Gate(0, policy), []
    for step in range(10):
        scene = SCENE.copy()
        scene[50 * step : 50 * step + 60, 1000:1060] += 128
        frames.append(gate.admit(step / 5, 0, picture(cv2.resize(scene, size))))
    assert sum(frame is not None for frame in frames) == sent
    assert [frame.time for frame in frames if frame and frame.motion is None] == [0]


def test_a_still_scene_is_passed_on_each_second_and_swept_every_fourth():
    gate = Gate(0)
    frames = [frame for step in range(45) if (frame := gate.admit(step / 5, 0, picture(SCENE)))]
    assert [frame.time for frame in frames] == [*range(9)]
    assert [frame.time for frame in frames if frame.motion is None or frame.motion.any()] == [0, 4, 8]


def test_what_changes_too_slowly_for_two_samples_is_searched_within_a_second():
    gate, frames = Gate(0), []
    for step in range(6):
        scene = np.full((720, 1280), 100, np.uint8)
        scene[300:360, 900:960] += 5 * step
        frames.append(gate.admit(step / 5, 0, picture(scene)))
    assert frames[1:5] == [None] * 4
    ((left, top, right, bottom),) = windows(frames[5].motion, [], SCENE.shape)
    assert 800 < left < 900 < 960 < right < 1050
    assert 200 < top < 300 < 360 < bottom < 450


def test_every_watched_place_is_in_a_watched_cell():
    rng = np.random.default_rng(0)
    for _ in range(40):
        policy = Policy(watch=rng.random((2, 3, 2)).tolist(), ignore=rng.random((1, 4, 2)).tolist())
        cells = watched_cells(policy, SCENE.shape)
        for x, y in rng.integers((1280, 720), size=(100, 2)):
            assert cells[y // CELL, x // CELL] or not policy.covers(np.array([x, y, 0, 0]), SCENE.shape)
