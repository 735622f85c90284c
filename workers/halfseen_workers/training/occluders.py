"""Things that hide a face, and things that a camera does to one. All of it is drawn, none photographed."""

import cv2
import numpy as np

from halfseen_workers.arrays import Array, Image, Landmarks, Warp
from halfseen_workers.geometry import canonical_warp, invert, transform, zoom_of

Random = np.random.Generator
_NOISE = np.random.default_rng(0).standard_normal((1024, 1024), np.float32)
_CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 16, endpoint=False))


def noise(shape: tuple[int, ...], rng: Random) -> Array:
    """Unit Gaussian noise, cut from one sheet because drawing it anew costs more than training on it."""
    top, left = rng.integers(1024 - shape[0]), rng.integers(1024 - shape[1])
    return _NOISE[top : top + shape[0], left : left + shape[1]]


def clouds(shape: tuple[int, ...], cells: tuple[int, int], rng: Random) -> Array:
    return cv2.resize(noise(cells, rng), (shape[1], shape[0]))


def _points(outline: Array) -> Array:
    return np.column_stack([outline.real, outline.imag])


def _face_mask(marks: Landmarks, rng: Random) -> list[Array]:
    bridge = rng.uniform(55, 74)
    cheek, chin = bridge + rng.uniform(0, 16), rng.uniform(105, 135)
    nose, half = (marks[2, 0] + 56) / 2, rng.uniform(31, 50)
    left = [(56 - half, cheek), (56 - half, 92), (56 - 0.6 * half, chin - 6)]
    right = [(112 - x, y) for x, y in reversed(left)]
    outline = np.array([(nose + 9, bridge), (nose - 9, bridge), *left, (56, chin), *right])
    return [outline + rng.normal(0, 1.5, outline.shape)]


def _dark_glasses(marks: Landmarks, rng: Random) -> list[Array]:
    squareness = rng.uniform(0.4, 1)
    lens = np.sign(_points(_CIRCLE)) * np.abs(_points(_CIRCLE)) ** squareness
    lens = lens * [rng.uniform(12, 19), rng.uniform(8, 15)] + [0, rng.uniform(-1, 3)]
    reach, rim = rng.uniform(0, 24), rng.uniform(0, 3)
    left, right = marks[0] - [reach, 3], marks[1] + [reach, -3]
    return [marks[0] + lens, marks[1] + lens, np.array([left, right, right + [0, rim], left + [0, rim]])]


def _edge(marks: Landmarks, rng: Random) -> list[Array]:
    """A door frame, a scarf or a hat's brim: everything beyond one line."""
    outward = np.exp(1j * (rng.choice([0, 0, 2, 2, 1, 3]) * np.pi / 2 + rng.normal(0, 0.2)))
    start = complex(marks[2, 0], 68) + outward * rng.uniform(-4, 26)
    length, depth = rng.uniform(70, 200), rng.uniform(50, 160)
    return [_points(start + outward * np.array([-1j * length, 1j * length, depth + 1j * length, depth - 1j * length]))]


def _blob(marks: Landmarks, rng: Random) -> list[Array]:
    """A hand, a phone, a cup or another head."""
    radii = rng.uniform(14, 42) * (1 + 0.15 * rng.standard_normal(16))
    middle = marks[rng.integers(5)] + rng.normal(0, 16, 2)
    return [middle + _points(_CIRCLE * radii) * rng.uniform(0.6, 1.3, 2)]


def _whole_face(marks: Landmarks, rng: Random) -> list[Array]:
    return [np.array([56, 68]) + _points(_CIRCLE) * [rng.uniform(42, 52), rng.uniform(50, 62)]]


def fabric(shape: tuple[int, ...], tone: float, rng: Random) -> Array:
    """Plain, mottled, pleated or printed cloth."""
    cells = np.exp(rng.uniform(0.7, 4.3, 2)).astype(int)
    if rng.random() < 0.6:
        cells[1] = cells[0]
    grain = clouds(shape, (cells[0], cells[1]), rng)
    if rng.random() < 0.15:
        grain = np.sign(grain)
    return grain * (45 * rng.random() ** 2) + tone


def _draped(cloth: Array, image: Image, from_canonical: Warp, rng: Random) -> Array:
    """Cloth on a face has folds, and takes the light and shade of what it lies on."""
    zoom = zoom_of(from_canonical)
    folds, along = np.zeros_like(cloth), np.linspace(-1, 1, 7)
    for _ in range(rng.integers(7)):
        across = 56 + rng.normal(0, 12) + along * rng.uniform(15, 50)
        down = rng.uniform(60, 120) + along * rng.normal(0, 6) + along**2 * rng.normal(-3, 8)
        fold = transform(from_canonical, np.column_stack([across, down])).astype(np.int32)
        cv2.polylines(folds, [fold], False, rng.normal(-0.15, 0.3), int(1 + zoom * rng.uniform(0, 5)))
    under = cv2.blur(image.mean(2) if image.ndim == 3 else image, (int(1 + 28 * zoom),) * 2) + 20
    shade = cv2.blur(folds, (int(1 + zoom * rng.uniform(0, 6)),) * 2) + np.log(under / under.mean()) * rng.random()
    shade += clouds(cloth.shape, tuple(rng.integers(3, 14, 2)), rng) * rng.uniform(0, 0.25)
    draped: Array = cloth * np.exp(shade)
    return draped


def occlude(image: Image, landmarks: Landmarks, rng: Random, *, wholly: bool = False) -> Array:
    """Draw one occluder on a float image, in place. Returns where it lies (uint8, 0 or 1)."""
    warp = canonical_warp(landmarks)
    draw = _whole_face if wholly else (_face_mask, _dark_glasses, _edge, _blob)[rng.choice(4, p=[0.3, 0.2, 0.32, 0.18])]
    covered = np.zeros(image.shape[:2], np.uint8)
    back = invert(warp)
    for outline in draw(transform(warp, landmarks), rng):
        cv2.fillPoly(covered, [(transform(back, outline) * 8).astype(np.int32)], 1, shift=3)
    dark = draw is _dark_glasses or (wholly and rng.random() < 0.7)
    paint = fabric(image.shape, rng.uniform(0, 60 if dark else 255), rng)
    if rng.random() < 0.7:
        paint = _draped(paint, image, back, rng)
    if draw is _edge and rng.random() < 0.25:
        paint[:] = 0  # the border of the picture
    if image.ndim == 3:
        paint = paint[..., None] * rng.uniform(0.55, 1.3, 3).astype(np.float32)
    opacity = cv2.GaussianBlur(covered.astype(np.float32), (3, 3), rng.uniform(0.2, 1))
    image += (paint - image) * opacity.reshape(covered.shape + (1,) * (image.ndim - 2))
    return covered


def relight(image: Image, rng: Random) -> Image:
    """Uneven light, a dim or washed-out exposure, and another response curve."""
    light = np.exp(clouds(image.shape, (2, int(rng.integers(2, 5))), rng) * rng.uniform(0, 0.45))
    light *= rng.uniform(0.15, 0.6) if rng.random() < 0.35 else rng.uniform(0.6, 1.25)
    curved = cv2.pow(np.maximum(image, 0) * np.float32(1 / 255), float(np.exp(rng.normal(0, 0.25))))
    lit: Image = curved * (255 * light).reshape(light.shape + (1,) * (image.ndim - 2)) + rng.uniform(0, 6) ** 2
    return lit


def film(image: Image, rng: Random, most_blur: float = 1.2) -> Image:
    """Blur, sensor noise and compression. Float in, uint8 out."""
    if rng.random() < 0.6:
        across, down = rng.uniform(0.3, most_blur) * rng.uniform(0.7, 1.3, 2)
        image = cv2.GaussianBlur(image, (0, 0), across, sigmaY=down)
    grain = noise(image.shape, rng) * (6 * rng.random() ** 2)
    picture = cv2.convertScaleAbs(image + grain.reshape(grain.shape + (1,) * (image.ndim - 2)))
    if rng.random() < 0.3:
        packed = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 90))])[1]
        return np.asarray(cv2.imdecode(packed, cv2.IMREAD_UNCHANGED))
    return picture
