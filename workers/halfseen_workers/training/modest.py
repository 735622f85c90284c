"""Fit MODEST's chain (Table 1 and section 2.3) and fold it into one matrix a channel."""

import itertools

import cv2
import numpy as np
import scipy.fft
import scipy.linalg

from halfseen_workers.arrays import Array
from halfseen_workers.face import Face
from halfseen_workers.modest import plda
from halfseen_workers.modest.features import CHANNELS, HALF
from halfseen_workers.modest.model import ModestModel, channels_of, merge_halves
from halfseen_workers.modest.preprocess import HEIGHT
from halfseen_workers.training.subspaces import principal_axes

PCA_SIZE, LDA_SIZE, IDENTITY_SIZE, CHANNEL_SIZE = 450, 200, 128, 32
DCT_SHARE = 0.6  # of the frequencies along each axis
LDA_RIDGE = 0.5
EM_ROUNDS = 8
BACKDROP_WEIGHT = 0.25  # the crop's corners are mostly not face


class ModestTrainer:
    """Describes the faces once, for any number of fits."""

    def __init__(self, faces: list[Face], people: Array) -> None:
        self._people = people
        self._shapes = [channel.shape[1:] for channel in channels_of(faces[0])]
        self._sizes = np.prod(self._shapes, axis=1)
        self._rows = np.empty((len(faces), self._sizes.sum()), np.float32)
        for row, face in zip(self._rows, faces, strict=True):
            row[:] = merge_halves(channels_of(face), face.visible)[0]

    def fit(self, chosen: Array, repeated: Array) -> ModestModel:
        """On the `chosen` faces. Only people with `repeated` photos show how one person varies."""
        means, maps = [], []
        columns = np.split(self._rows, np.cumsum(self._sizes)[:-1], axis=1)
        for name, shape, channel in zip(CHANNELS, self._shapes, columns, strict=True):
            samples = channel[chosen]
            means.append(samples.mean(0))
            samples -= means[-1]
            weights = _face_weights(shape)
            samples *= weights
            if name.startswith("intensity"):
                cosines = dct_basis(shape)
                mapping = cosines @ fit_chain(samples @ cosines, self._people[chosen], repeated[chosen])
            else:
                mapping = fit_chain(samples, self._people[chosen], repeated[chosen])
            mapping = weights[:, None] * mapping
            maps.append(mapping / np.abs(mapping).max())  # only the direction is used, and this suits float16
        return ModestModel(self._sizes, np.concatenate(means), np.concatenate(maps).astype(np.float16))


def _face_weights(shape: tuple[int, ...]) -> Array:
    down, across = np.mgrid[:HEIGHT, :HALF]
    oval = np.exp(-(np.hypot((across - HALF) / (0.85 * HALF), (down / HEIGHT - 0.42) / 0.5) ** 6))
    cells = cv2.resize(BACKDROP_WEIGHT + (1 - BACKDROP_WEIGHT) * oval, shape[1::-1], interpolation=cv2.INTER_AREA)
    return np.array(cells.repeat(shape[2]), np.float32)


def dct_basis(shape: tuple[int, ...]) -> Array:
    """(pixels, coefficients): the low frequencies of the 2-D DCT."""
    down, across = (scipy.fft.dct(np.eye(side), norm="ortho")[:, : int(DCT_SHARE * side)] for side in shape[:2])
    return np.kron(down, across).astype(np.float32)


def fit_chain(centred: Array, people: Array, repeated: Array) -> Array:
    """Whitened PCA, LDA and PLDA, multiplied together."""
    axes, variances = principal_axes(centred, min(PCA_SIZE, len(centred) // 4))
    whitening = axes / np.sqrt(variances)
    whitened, people = (centred @ whitening)[repeated], people[repeated]

    # After whitening the total scatter is the identity, so LDA seeks the least scatter within a person.
    statistics = plda.Statistics.of(whitened, people)
    within = (statistics.scatter - statistics.between_scatter()) / (len(people) - len(statistics.counts))
    within += LDA_RIDGE * np.diag(variances[-1] / variances)  # the weakest axes are the least well estimated
    discriminants = scipy.linalg.eigh(np.eye(len(within)), within)[1][:, ::-1][:, :LDA_SIZE]

    size = discriminants.shape[1]
    rounds = plda.estimates(
        plda.Statistics.of(whitened @ discriminants, people), min(IDENTITY_SIZE, size), min(CHANNEL_SIZE, size // 2)
    )
    identity = next(itertools.islice(rounds, EM_ROUNDS, None)).identity_map()
    folded: Array = whitening @ discriminants @ np.pad(identity, ((0, 0), (0, IDENTITY_SIZE - identity.shape[1])))
    return folded
