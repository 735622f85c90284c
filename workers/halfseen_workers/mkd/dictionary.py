"""Sections 3.1 and 3.3: the gallery's atoms, and the FAISS index that finds each descriptor's top L."""

from contextlib import AbstractContextManager, nullcontext

import faiss
import numpy as np

from halfseen_workers.arrays import Array, unit
from halfseen_workers.batches import batches
from halfseen_workers.mkd import lasso
from halfseen_workers.mkd.model import DIMENSIONS, MkdModel
from halfseen_workers.template import Listing

NEAREST = 50  # L
LISTS = 1024
LISTS_SEARCHED, ATOMS_SEARCHED = (16, 64), 3000  # a small dictionary needs more lists to show as many atoms
# Among many atoms, more lists are worth searching, and the index's rough order is worth checking exactly.
MANY_ATOMS, LISTS_AMONG_MANY, CANDIDATES = 1_000_000, 32, 100
SUBVECTORS, BITS = 64, 4
ALIKE = 0.5  # descriptors of one probe that correlate more than this share one vote
_ADDED_AT_ONCE = 50  # people
_ALONE = nullcontext()


def new_index(centroids: Array) -> faiss.IndexIVFPQFastScan:
    coarse = faiss.IndexFlatIP(DIMENSIONS)
    coarse.add(centroids)
    return faiss.IndexIVFPQFastScan(coarse, DIMENSIONS, len(centroids), SUBVECTORS, BITS, faiss.METRIC_INNER_PRODUCT)


def _remove(index: faiss.IndexIVFPQFastScan, rows: Array) -> None:
    """FAISS leaves old codes past the end of each list, and would OR the next atoms' codes into them."""
    index.remove_ids(rows)
    lists = faiss.downcast_InvertedLists(index.invlists)
    blank = np.zeros(lists.packer.code_size, np.uint8)
    for number in range(index.nlist):
        size = lists.list_size(number)
        if spare := -size % lists.n_per_block:
            codes = faiss.rev_swig_ptr(lists.get_codes(number), (size + spare) * len(blank))
            for place in range(size, size + spare):
                lists.packer.pack_1(blank, place, codes.reshape(-1, lists.block_size))


class Dictionary:
    """The index was trained with the bundle, so people come and go without a rebuild."""

    def __init__(self, model: MkdModel) -> None:
        self.atoms = np.zeros((0, DIMENSIONS), np.int8)
        self.version = ""
        self._index = new_index(model.centroids)
        faiss.copy_array_to_vector(model.codebook, self._index.pq.centroids)
        self._index.is_trained = True
        self._owners = np.zeros(0, np.int32)  # each atom's; -1 marks a free row
        self._sizes: list[int] = []  # each owner's, of all that there have been
        self._listed: dict[str, int] = {}  # owners, by their key in the listing
        self._usual_size = np.median(model.background_sizes)
        self._background = self._add(np.split(model.background, np.cumsum(model.background_sizes)[:-1]))
        self._number_classes([])

    @classmethod
    def of(cls, model: MkdModel, people: list[Array]) -> "Dictionary":
        """From each person's atoms."""
        dictionary = cls(model)
        dictionary._number_classes(
            [owner for batch in batches(people, _ADDED_AT_ONCE) for owner in dictionary._add(batch)]
        )
        return dictionary

    def follow(self, listing: Listing, turn: AbstractContextManager[object] = _ALONE) -> "Dictionary":
        """Every change is made inside `turn`. Between turns, the old list serves until the new one is whole."""
        new = [place for place, key in enumerate(listing.keys) if key not in self._listed]
        for batch in batches(zip(new, listing.read(new), strict=True), _ADDED_AT_ONCE):
            with turn:
                owners = self._add([template.atoms for _, template in batch])
                self._listed.update(zip((listing.keys[place] for place, _ in batch), owners, strict=True))
        with turn:
            gone = [self._listed.pop(key) for key in self._listed.keys() - set(listing.keys)]
            if gone:
                rows = np.flatnonzero(np.isin(self._owners, gone))
                _remove(self._index, rows)
                self.atoms[rows], self._owners[rows] = 0, -1
            self._number_classes([self._listed[key] for key in listing.keys])
            self.version = listing.version
        return self

    def nearest(self, descriptors: Array) -> Array:
        """Equation 12, approximately: (descriptors, L) atom numbers, -1 where there are too few."""
        if (total := self._index.ntotal) > MANY_ATOMS:
            lists, candidates = LISTS_AMONG_MANY, CANDIDATES
        else:
            lists, candidates = int(np.clip(ATOMS_SEARCHED * self._index.nlist / total, *LISTS_SEARCHED)), NEAREST
        rows = self._index.search(descriptors, candidates, params=faiss.SearchParametersIVF(nprobe=lists))[1]
        best = np.argpartition(-lasso.correlations(descriptors, rows, self.atoms), NEAREST - 1)[:, :NEAREST]
        return np.take_along_axis(rows, best, 1)

    def support(self, descriptors: Array, nearest: Array | None = None) -> Array:
        """n (1 - r_c) of equation 11, for each listed person and then each background class.

        A repeated pattern, such as a brick wall, would give one class the same vote many times over.
        """
        weights = (1 - ALIKE) / np.maximum(descriptors @ descriptors.T - ALIKE, 0).sum(1).clip(1 - ALIKE)
        nearest = self.nearest(descriptors) if nearest is None else nearest
        classes = np.where(nearest < 0, -1, self._classes.take(self._owners[nearest], mode="clip"))
        totals = lasso.explained(descriptors, weights, nearest, classes, self.atoms, len(self._handicap))
        support: Array = (np.maximum(totals, 0) / self._handicap).astype(np.float32)
        return support

    def _add(self, people: list[Array]) -> range:
        owners = range(len(self._sizes), len(self._sizes) + len(people))
        self._sizes += map(len, people)
        atoms = np.concatenate(people)
        rows = np.flatnonzero(self._owners < 0)[: len(atoms)]
        rows = np.append(rows, len(self.atoms) + np.arange(len(atoms) - len(rows)))
        size = max(len(self.atoms), rows.max(initial=-1) + 1)
        self.atoms.resize((size, DIMENSIONS), refcheck=False)  # in place: a copy would double the memory
        self._owners.resize(size, refcheck=False)
        self.atoms[rows], self._owners[rows] = atoms, np.repeat(owners, self._sizes[owners.start :])
        self._index.add_with_ids(unit(atoms.astype(np.float32)), rows)
        return owners

    def _number_classes(self, listed: list[int]) -> None:
        owners = [*listed, *self._background]
        self._classes = np.full(len(self._sizes) + 1, -1, np.int32)  # the last stands for owners added later
        self._classes[owners] = np.arange(len(owners))
        # More photos mean more atoms, which would explain more of anybody.
        self._handicap = np.maximum(np.array(self._sizes)[owners] / self._usual_size, 1)
