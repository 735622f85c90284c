from dataclasses import replace

import av
import cv2
import numpy as np
import pytest

from halfseen.cameras import sampled_frames, to_picture
from halfseen.demo.clip import HOPPER
from halfseen_workers.detection.finder import Finder
from halfseen_workers.detection.quality import judge
from halfseen_workers.detection.stage import DetectionStage
from halfseen_workers.face import Work
from halfseen_workers.messages import Feedback, Frame
from halfseen_workers.photos import read_photo
from halfseen_workers.policy import Policy
from halfseen_workers.recipe import BUILTIN_DETECTOR, INSPECTOR, MATCHERS
from halfseen_workers.tracking import Tracker

PORTRAIT = cv2.resize(read_photo(HOPPER.path), (192, 224), interpolation=cv2.INTER_AREA)
WALL = np.full_like(PORTRAIT, 120)


def picture(image):
    return to_picture(av.VideoFrame.from_ndarray(image, format="bgr24"))


def frame(time, image=PORTRAIT):
    return Frame(0, time, time, picture(image))


@pytest.fixture
def finder():
    return Finder(BUILTIN_DETECTOR, INSPECTOR)


def test_crossing_faces_keep_their_tracks():
    tracker, ids = Tracker(), []
    for step in range(12):
        boxes = [np.array([30.0 * step, 100, 50, 60]), np.array([330 - 30.0 * step, 120, 50, 60])]
        ids.append([track.id for track in tracker.update(step / 5, boxes)])
    assert ids == [ids[0]] * 12
    assert len(set(ids[0])) == 2


def test_a_track_survives_a_gap_by_media_time_and_not_by_frames():
    tracker, box = Tracker(), [np.array([0.0, 0, 50, 60])]
    (first,) = tracker.update(0, box)
    for step in range(1, 100):
        tracker.update(step / 100, [])
    assert tracker.update(1, box) == [first]
    assert tracker.update(3, box)[0].id != first.id


def test_a_face_that_the_detector_loses_goes_to_mkd_and_a_wall_does_not(finder, monkeypatch):
    stage = DetectionStage(finder, MATCHERS, Policy())
    for time in (0, 0.2):
        _, holistic, coded = stage.process(frame(time))
        assert (len(holistic.by_track), len(coded.by_track)) == (1, 0)
    monkeypatch.setattr(finder, "propose", lambda image: np.zeros((0, 4)))
    report, _, coded = stage.process(frame(1.0))
    assert list(coded.by_track) == list(holistic.by_track)
    assert report.looks[0].partial
    assert stage.process(frame(2.0, WALL))[0].looks == []


def test_a_settled_track_is_looked_at_once_a_second_after_a_fixed_lag(finder):
    def looks(settle):
        stage, times = DetectionStage(finder, MATCHERS, Policy()), []
        for step in range(16):
            report = stage.process(frame(step / 5))[0]
            stage.hear(Feedback(0, report.time, report.alive * settle))
            times += [report.time] * len(report.looks)
        return times

    assert looks(False) == [0, 0.2, 1.0, 1.8, 2.6]
    assert looks(True) == [0, 0.2, 1.2, 2.2]


@pytest.mark.parametrize(
    ("matchers", "quality", "first"), [(MATCHERS, 0.8, 0), (MATCHERS, 0.4, 1.0), (["modest", "mkd"], 0.4, 0)]
)
def test_beside_an_embedder_mkd_passes_over_poor_first_looks(finder, monkeypatch, matchers, quality, first):
    def hidden(*given, lost):
        return replace(judge(*given), quality=quality, partial=True)

    monkeypatch.setattr("halfseen_workers.detection.stage.judge", hidden)
    stage = DetectionStage(finder, matchers, Policy())
    assert [step / 5 for step in range(8) if stage.process(frame(step / 5))[2].by_track] == [first]


def test_replay_waits_for_feedback_only_after_the_lag(finder):
    stage = DetectionStage(finder, MATCHERS, Policy())
    stage.process(frame(0))
    assert not stage.awaits_feedback(frame(0.6))
    assert stage.awaits_feedback(frame(1.0))
    stage.hear(Feedback(0, 0, []))
    assert not stage.awaits_feedback(frame(1.0))


def test_the_end_of_a_source_ends_its_tracks(finder):
    stage = DetectionStage(finder, MATCHERS, Policy())
    assert stage.process(frame(0))[0].alive
    report = stage.process(Frame(0, 0.1, 0.1))[0]
    assert (report.alive, report.last) == ([], True)


def test_an_empty_hall_gives_no_lasting_track(finder, shared):
    stage = DetectionStage(finder, MATCHERS, Policy())
    frames = sampled_frames(str(shared / "data/video/chokepoint_empty.mp4"), 0, 5)
    sightings = [len(stage.process(sampled)[0].boxes) for sampled in frames]
    assert len(sightings) > 3
    assert sum(sightings) <= 1


MARGIN, REST = [[0, 0], [0.1, 0], [0.1, 1], [0, 1]], [[0.1, 0], [1, 0], [1, 1], [0.1, 1]]


@pytest.mark.parametrize(
    ("policy", "looks"),
    [
        (Policy(watch=[REST]), 1),
        (Policy(watch=[MARGIN]), 0),
        (Policy(ignore=[MARGIN]), 1),
        (Policy(watch=[REST], ignore=[REST]), 0),
        (Policy(smallest_face=400), 0),
    ],
)
def test_only_faces_in_the_zones_and_large_enough_are_matched(finder, policy, looks):
    report = DetectionStage(finder, MATCHERS, policy).process(frame(0))[0]
    assert (len(report.boxes), len(report.looks)) == (1, looks)


def test_the_renderings_take_turns_and_modest_gets_the_first_look_and_one_now_and_then(finder):
    def work(matchers):
        stage = DetectionStage(finder, matchers, Policy())
        return [face.work for step in range(24) for face in stage.process(frame(step / 5))[1].by_track.values()]

    first, modest = Work.PLAIN | Work.MODEST, [each & Work.MODEST for each in work(["modest", "mkd"])]
    assert work(MATCHERS) == [first, *[Work.RETOUCHED, Work.PLAIN] * 2, Work.RETOUCHED, first]
    assert modest == [Work.MODEST] * 7


def test_a_visit_of_one_second_gets_two_looks_while_another_face_is_followed(finder):
    both, one = np.hstack([PORTRAIT, PORTRAIT]), np.hstack([PORTRAIT, np.full_like(PORTRAIT, 128)])
    moved = np.ones([-(-side // 32) for side in both.shape[:2]], bool)
    for arrival in range(3, 6):  # at each phase of the detector's rest
        stage, looks = DetectionStage(finder, MATCHERS, Policy()), 0
        for step in range(arrival + 5):
            report = stage.process(replace(frame(step / 5, both if step >= arrival else one), motion=moved))[0]
            looks += sum(look.box[0] > PORTRAIT.shape[1] for look in report.looks)
        assert looks == 2
