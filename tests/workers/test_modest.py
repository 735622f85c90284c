import numpy as np
import pytest
from scipy import fft, ndimage, signal
from skimage.feature import local_binary_pattern
from skimage.filters import gabor_kernel

from halfseen.demo.clip import HOPPER
from halfseen_workers.detection.finder import Finder
from halfseen_workers.geometry import TEMPLATE, transform
from halfseen_workers.modest import features, preprocess
from halfseen_workers.modest.model import channels_of, merge_halves
from halfseen_workers.photos import read_photo
from halfseen_workers.recipe import BUILTIN_DETECTOR, INSPECTOR
from halfseen_workers.training.modest import dct_basis
from halfseen_workers.views import SHOWN, View


@pytest.fixture(scope="module")
def face():
    return Finder(BUILTIN_DETECTOR, INSPECTOR).in_photo(read_photo(HOPPER.path))[0]


@pytest.fixture(scope="module")
def image():
    noise = np.random.default_rng(0).normal(size=(preprocess.HEIGHT, preprocess.WIDTH))
    return ndimage.gaussian_filter(noise, 1).astype(np.float32)


def test_the_crop_has_the_papers_margins_in_eye_distances():
    left, right = transform(preprocess.CROP_WARP, TEMPLATE[:2])
    middle, distance = (left + right) / 2, right[0] - left[0]
    margins = np.array([middle[1], preprocess.HEIGHT - middle[1], middle[0], preprocess.WIDTH - middle[0]])
    np.testing.assert_allclose(margins / distance, [0.9, 2.2, 1.3, 1.3], atol=0.02)


def test_the_retina_model_removes_most_of_a_side_light(face):
    grey = preprocess.crop(face.pixels)
    lit = grey * np.linspace(0.1, 1, preprocess.WIDTH, dtype=np.float32)
    raw, normalised = (
        np.corrcoef(a.ravel(), b.ravel())[0, 1] for a, b in ((grey, lit), map(preprocess.retina, (grey, lit)))
    )
    assert 1 - normalised < (1 - raw) / 3


def test_gabor_magnitudes_agree_with_scikit_image(image):
    ours = features.gabor_magnitudes(image[None])[0]
    for wave, magnitudes in zip(features.gabor_wave_vectors(), ours, strict=True):
        spread = features.GABOR_SIGMA / np.hypot(*wave)
        kernel = gabor_kernel(
            np.hypot(*wave) / 2 / np.pi, np.arctan2(wave[1], wave[0]), sigma_x=spread, sigma_y=spread, n_stds=5
        )
        padded = np.pad(image, len(kernel) // 2, mode="symmetric")
        theirs = np.abs(signal.fftconvolve(padded, kernel, mode="valid"))[2::4, 2 : features.HALF : 4]
        assert np.abs(magnitudes - theirs).max() < 0.04 * theirs.max()


@pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern`")
def test_lbp_agrees_with_scikit_image_on_the_four_axes(image):
    """Our diagonal neighbours are whole pixels, where scikit-image interpolates."""
    codes = features.lbp_codes(image[None])[0]
    on_axes = sum((codes >> 2 * bit & 1) << bit for bit in range(4))
    theirs = local_binary_pattern(image, 4, features.LBP_RADIUS)[:, : features.HALF]
    np.testing.assert_array_equal(on_axes[2:-2, 2:], theirs[2:-2, 2:])
    assert features.lbp(image[None]).shape[-1] == 59


def test_lpq_codes_are_the_signs_of_the_local_fourier_transform(image):
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, 3, mode="symmetric"), (7, 7))
    spectra = np.fft.fft2(np.fft.ifftshift(windows[:, : features.HALF], axes=(2, 3)))
    frequencies = [spectra[..., 0, 1], spectra[..., 1, 0], spectra[..., 1, 1], spectra[..., -1, 1]]
    parts = [part for value in frequencies for part in (value.real, value.imag)]
    theirs = sum((part > 0) << bit for bit, part in enumerate(parts))
    assert (features.lpq_codes(image[None])[0] == theirs).mean() > 0.999


def test_the_dct_matrix_gives_the_low_frequencies(image):
    block = image[:20, :10]
    np.testing.assert_allclose(
        block.ravel() @ dct_basis((20, 10, 1)), fft.dctn(block, norm="ortho")[:12, :6].ravel(), atol=1e-5
    )


def test_a_hidden_half_is_replaced_by_the_other(face):
    channels = channels_of(face)
    assert len(channels) == 8
    merged, seen = merge_halves(channels, SHOWN[View.LEFT])
    left = np.concatenate([channel[0].ravel() for channel in channels])
    both = merge_halves(channels, SHOWN[View.WHOLE])[0]
    assert np.abs(merged - left).mean() < 0.03 * np.abs(both - left).mean()
    assert seen.mean() > 0.9
    assert merge_halves(channels, SHOWN[View.UPPER])[1].mean() < 0.5
