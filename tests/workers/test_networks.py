import cv2
import numpy as np
import onnxruntime
import pytest

from halfseen.demo.clip import COLLINS, HOPPER, masked
from halfseen_workers.arrays import unit
from halfseen_workers.detection.detector import Detector
from halfseen_workers.detection.finder import Finder
from halfseen_workers.geometry import centre
from halfseen_workers.learned.embedder import Embedder
from halfseen_workers.photos import list_files, read_photo
from halfseen_workers.recipe import BUILTIN_DETECTOR, INSPECTOR
from halfseen_workers.runtime import Network
from halfseen_workers.training.networks.labels import label
from halfseen_workers.training.networks.scenes import Scene
from halfseen_workers.views import View


@pytest.fixture(scope="module")
def finder():
    return Finder(BUILTIN_DETECTOR, INSPECTOR)


def test_yunet_is_decoded_as_opencv_decodes_it(yunet):
    photo = read_photo(COLLINS.path)[:320, :480]
    (theirs,) = cv2.FaceDetectorYN.create(str(yunet), "", (480, 320), 0.6).detect(photo)[1]
    ours = Detector(yunet).detect(photo, 0.6)
    np.testing.assert_allclose([*ours.boxes[0], *ours.landmarks[0].ravel(), *ours.scores], theirs, atol=0.01)


def test_the_embedder_gets_rgb_as_opencv_gives_it(finder, mobilefacenet):
    pixels = finder.in_photo(read_photo(COLLINS.path))[0].pixels
    theirs = cv2.FaceRecognizerSF.create(str(mobilefacenet), "").feature(pixels[:112])[0]
    np.testing.assert_allclose(Embedder(mobilefacenet).embed(pixels), unit(theirs), atol=1e-4)


def test_rewriting_prelu_changes_no_output(mobilefacenet):
    batch = np.random.default_rng(0).uniform(0, 255, (2, 3, 112, 112)).astype(np.float32)
    (plain,) = onnxruntime.InferenceSession(mobilefacenet).run(None, {"data": batch})
    np.testing.assert_allclose(Network(mobilefacenet).run(batch)["fc1"], plain, atol=1e-4)


@pytest.mark.parametrize("zoom", [0.13, 0.4, 1, 8])
def test_a_face_is_found_at_any_size(finder, zoom):
    photo = cv2.resize(read_photo(HOPPER.path), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    (face,) = finder.in_photo(photo)
    np.testing.assert_allclose(centre(face.box) / zoom, HOPPER.middle, atol=25)
    assert face.view == View.WHOLE


def test_the_builtin_detector_says_which_landmarks_show(finder):
    small = cv2.resize(masked(HOPPER), None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA)
    assert (finder.detector.detect(small).visible[0] > 0.5).tolist() == [True, True, False, False, False]


@pytest.mark.parametrize(
    ("hide", "view"),
    [(np.s_[235:], View.UPPER), (np.s_[:, 268:], View.LEFT), (np.s_[:, :262], View.RIGHT), (np.s_[:215], View.LOWER)],
)
def test_the_view_says_what_shows(finder, hide, view):
    photo = read_photo(HOPPER.path)
    photo[hide] = 110
    face = finder.in_photo(photo)[0]
    assert (face.view, face.partial) == (view, True)


def test_the_frames_edge_and_burnt_out_light_hide_too(finder):
    photo = read_photo(HOPPER.path)
    assert finder.in_photo(photo[:, :280])[0].view == View.LEFT
    photo[:, 275:] = 255
    assert finder.in_photo(photo)[0].visible[:, 9:].max() == 0


def test_quality_falls_with_size_blur_and_darkness(finder):
    photo = read_photo(HOPPER.path)
    worse = [
        cv2.resize(photo, None, fx=0.13, fy=0.13, interpolation=cv2.INTER_AREA),
        cv2.GaussianBlur(photo, (0, 0), 7),
        photo // 16,
    ]
    best = finder.in_photo(photo)[0].quality
    assert [finder.in_photo(each)[0].quality < 0.8 * best for each in worse] == [True] * 3


def test_profiles_are_partial(finder, shared):
    def share_partial(kind):
        photos = [path for path in list_files(shared / "data" / "cfp")[:280] if kind in path.name]
        return np.mean([faces[0].partial for path in photos if (faces := finder.in_photo(read_photo(path)))])

    assert share_partial("profile") > 0.8
    assert share_partial("frontal") < 0.15


def test_training_scenes_label_the_faces_that_they_show(finder):
    photos, rng, errors = [label(finder.detector, read_photo(HOPPER.path))], np.random.default_rng(0), []
    for _ in range(30):
        scene = Scene(160, photos, rng)
        scene.add_clutter()
        head = scene.add_head(np.array([80, 80]), 70)
        if scene.visible(head, head.landmarks).all():
            errors.append(
                np.abs(finder.inspector.glance(scene.picture(0.5), head.box).landmarks - head.landmarks).mean()
            )
    assert 10 < len(errors) < 30
    assert np.median(errors) < 2.5
