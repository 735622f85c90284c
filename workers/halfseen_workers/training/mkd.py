"""Fit what MKD-SRC needs: the descriptors' PCA, the FAISS index's quantisers, and background atoms."""

import faiss
import numpy as np

from halfseen_workers.arrays import unit
from halfseen_workers.face import Face
from halfseen_workers.mkd.dictionary import LISTS, new_index
from halfseen_workers.mkd.model import DIMENSIONS, MkdModel, gallery_histograms, quantise
from halfseen_workers.training.subspaces import principal_axes

BACKGROUND_CLASSES = 100
WHITENING = 0.35  # 0 is the paper's plain PCA and 0.5 is full whitening


def fit_mkd(faces: list[Face]) -> MkdModel:
    by_face = [gallery_histograms(face) for face in faces]
    histograms = np.concatenate(by_face)
    mean = histograms.mean(0)
    axes, variances = principal_axes(histograms - mean, DIMENSIONS)
    axes = axes * (variances[-1] / variances) ** WHITENING
    sizes = np.array([len(each) for each in by_face[:BACKGROUND_CLASSES]])
    atoms = unit((histograms - mean) @ axes).astype(np.float32)

    clusters = faiss.Kmeans(DIMENSIONS, LISTS, niter=15, spherical=True, min_points_per_centroid=1)
    clusters.train(atoms)
    index = new_index(clusters.centroids)
    index.train(atoms)
    codebook = faiss.vector_to_array(index.pq.centroids)
    return MkdModel(mean, axes.astype(np.float16), clusters.centroids, codebook, quantise(atoms[: sizes.sum()]), sizes)
