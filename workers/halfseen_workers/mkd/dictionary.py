"""Sections 3.1 and 3.3: the gallery's atoms, and the FAISS index that finds each descriptor's top L."""

import faiss
import numpy as np

from halfseen_workers.arrays import Array, unit
from halfseen_workers.mkd import lasso
from halfseen_workers.mkd.model import DIMENSIONS, MkdModel

NEAREST = 100  # L
LISTS, LISTS_SEARCHED = 256, 16
SUBVECTORS, BITS = 64, 4
ALIKE = 0.5  # descriptors of one probe that correlate more than this share one vote
_ADDED_AT_ONCE = 50_000


def new_index(centroids: Array) -> faiss.IndexIVFPQFastScan:
    coarse = faiss.IndexFlatIP(DIMENSIONS)
    coarse.add(centroids)
    return faiss.IndexIVFPQFastScan(coarse, DIMENSIONS, len(centroids), SUBVECTORS, BITS, faiss.METRIC_INNER_PRODUCT)


class Dictionary:
    def __init__(self, model: MkdModel, people: list[Array]) -> None:
        """The index was trained with the bundle, so a list of any size only has to be added to it."""
        sizes = np.array([*map(len, people), *model.background_sizes])
        self.atoms = np.concatenate([*people, model.background])
        self._owners = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        # More photos mean more atoms, which would explain more of anybody.
        self._handicap = np.maximum(sizes / np.median(model.background_sizes), 1)
        self._index = new_index(model.centroids)
        faiss.copy_array_to_vector(model.codebook, self._index.pq.centroids)
        self._index.is_trained, self._index.nprobe = True, LISTS_SEARCHED
        for start in range(0, len(self.atoms), _ADDED_AT_ONCE):
            self._index.add(unit(self.atoms[start : start + _ADDED_AT_ONCE].astype(np.float32)))

    def nearest(self, descriptors: Array) -> Array:
        """Equation 12, approximately: (descriptors, L) atom numbers, -1 where there are too few."""
        found: Array = self._index.search(descriptors, NEAREST)[1]
        return found

    def support(self, descriptors: Array) -> Array:
        """n (1 - r_c) of equation 11, for each listed person and then each background class.

        A repeated pattern, such as a brick wall, would give one class the same vote many times over.
        """
        weights = (1 - ALIKE) / np.maximum(descriptors @ descriptors.T - ALIKE, 0).sum(1).clip(1 - ALIKE)
        totals = lasso.explained(
            descriptors, weights, self.nearest(descriptors), self.atoms, self._owners, len(self._handicap)
        )
        support: Array = (np.maximum(totals, 0) / self._handicap).astype(np.float32)
        return support
