"""The matchers' speed beside plain library calls, and on lists of 1,000 and 10,000. Nothing else should be running.

There are 300 real listed people. The rest are generated: see padding.py.
"""

import argparse
import time
from dataclasses import replace

from bench import RECIPES, YUNET

import cv2
import faiss
import numpy as np
import psutil
from skimage.feature import local_binary_pattern
from sklearn.linear_model import LassoLars

import renderings
from halfseen_workers.arrays import unit
from halfseen_workers.bundle import Bundle
from halfseen_workers.detection.finder import Finder
from halfseen_workers.enrolment import Enroller
from halfseen_workers.fusion.gallery import Gallery
from halfseen_workers.mkd import lasso
from halfseen_workers.mkd.dictionary import NEAREST, Dictionary
from halfseen_workers.mkd.model import MkdModel
from halfseen_workers.modest import features
from halfseen_workers.modest.preprocess import grey_and_normalised
from halfseen_workers.observer import Spotter
from halfseen_workers.recipe import BUNDLE, INSPECTOR
from halfseen_workers.template import Listing, Person
from padding import generated

RECIPE = RECIPES["test models"]
REAL = 300


def seconds_each(work, items) -> float:
    work(items[0])
    started = time.process_time()
    for item in items:
        work(item)
    return (time.process_time() - started) / len(items)


def library_features(images, gabor_kernels, lpq_kernels):
    """The same eight channels, of both halves, by the usual calls."""
    channels = []
    for image in images:
        responses = [cv2.magnitude(*(cv2.filter2D(image, -1, part) for part in pair)) for pair in gabor_kernels]
        channels.append(
            [cv2.resize(each, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA) for each in responses]
        )
        lbp = local_binary_pattern((image * 1000).astype(np.int32), 8, features.LBP_RADIUS, "nri_uniform")
        lpq = sum((cv2.filter2D(image, -1, kernel) > 0) << bit for bit, kernel in enumerate(lpq_kernels))
        for codes, bins, (rows, columns) in ((lbp, 59, features.LBP_CELL), (lpq, 256, features.LPQ_CELL)):
            cells = codes.astype(int).reshape(-1, rows, image.shape[1] // columns, columns).swapaxes(1, 2)
            channels.append(np.sqrt([np.bincount(cell, minlength=bins) for cell in cells.reshape(-1, rows * columns)]))
        channels.append(cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return channels


def modest() -> None:
    finder = Finder(YUNET, INSPECTOR)
    crops = [grey_and_normalised(finder.in_photo(each.image)[0].pixels) for each in renderings.cast(1).strangers[:100]]
    gabor = []
    for wave in features.gabor_wave_vectors():
        spread = features.GABOR_SIGMA / np.hypot(*wave)
        shape = (2 * round(3 * spread) + 1,) * 2, spread, np.arctan2(*wave[::-1]), 2 * np.pi / np.hypot(*wave), 1
        gabor.append([cv2.getGaborKernel(*shape, phase, cv2.CV_32F) for phase in (0, np.pi / 2)])
    down, across = np.mgrid[-3:4, -3:4]
    waves = [np.exp(-2j * np.pi * (u * across + v * down) / 7) for u, v in ((1, 0), (0, 1), (1, 1), (1, -1))]
    lpq = [part.astype(np.float32) for wave in waves for part in (wave.real, wave.imag)]
    ours, theirs = (
        seconds_each(features.describe, crops),
        seconds_each(lambda crop: library_features(crop, gabor, lpq), crops),
    )
    print(f"MODEST's features: {ours * 1e3:.2f} ms against {theirs * 1e3:.2f} ms, {ours / theirs:.2f}", flush=True)


def padded_listing(real, size: int) -> Listing:
    def read(places):
        return (real[place] if place < len(real) else generated(place) for place in places)

    keys = [*map(str, range(size))]
    return Listing([Person(key, key) for key in keys], keys, read, str(size))


def exact_nearest(atoms, descriptors):
    """And the seconds of the search itself: an exact index would hold the atoms ready."""
    seconds = 0.0
    heap = faiss.ResultHeap(len(descriptors), NEAREST, keep_max=True)
    for start in range(0, len(atoms), 200_000):
        block = atoms[start : start + 200_000].astype(np.float32)
        faiss.normalize_L2(block)
        started = time.process_time()
        scores, found = faiss.knn(descriptors, block, NEAREST, faiss.METRIC_INNER_PRODUCT)
        heap.add_result(scores, found + start)
        seconds += time.process_time() - started
    heap.finalize()
    return heap.I, seconds


def lars(dictionary, descriptors, nearest) -> None:
    for descriptor, rows in zip(descriptors, nearest, strict=True):
        atoms = unit(dictionary.atoms[rows].astype(float))
        LassoLars(alpha=lasso.PENALTY / len(descriptor), fit_intercept=False).fit(atoms.T, descriptor)


def long_lists(size: int, compared: int) -> None:
    model, spotter, enroller = Bundle(BUNDLE).part("mkd", MkdModel), Spotter(RECIPE), Enroller(RECIPE)
    cast, rng = renderings.cast(REAL), np.random.default_rng(0)
    real = [enroller.template(spotter.in_photo(each.image)[0][0].face) for each in cast.enrolled.values()]
    places = {name: place for place, name in enumerate(cast.enrolled)}
    probes = [
        (places[name], model.probe(seen.face))
        for name, portrait in cast.listed[:compared]
        for seen in renderings.glimpses(spotter, portrait, "occluded", 1, rng)
    ]
    whole = padded_listing(real, size + 1)
    listing = replace(whole, people=whole.people[:size], keys=whole.keys[:size], version="")
    generated(0)  # enrols the donors
    before, started = psutil.Process().memory_info().rss, time.process_time()
    dictionary = Dictionary(model).follow(listing)
    built, memory = time.process_time() - started, psutil.Process().memory_info().rss - before
    print(f"{size} people: {len(dictionary.atoms):,} atoms in {memory / 2**30:.2f} GB, made and added in {built:.1f} s")

    ours = seconds_each(dictionary.support, [descriptors for _, descriptors in probes])
    right = np.mean([dictionary.support(each)[:size].argmax() == place for place, each in probes])
    ends = np.cumsum([len(each) for _, each in probes])
    found, searching = exact_nearest(dictionary.atoms, np.concatenate([each for _, each in probes]))
    nearest = np.split(found, ends[:-1])
    coding = seconds_each(lambda n: lars(dictionary, probes[n][1], nearest[n]), range(10))
    theirs = searching / len(probes) + coding
    exactly = np.mean(
        [
            dictionary.support(each, rows)[:size].argmax() == place
            for (place, each), rows in zip(probes, nearest, strict=True)
        ]
    )
    print(f"  a query: {ours * 1e3:.1f} ms against {theirs * 1e3:.0f} ms, {theirs / ours:.0f} times faster")
    print(f"  rank-1 of {len(probes)} hidden faces: {right:.3f} against {exactly:.3f} with exact search")

    gallery = Gallery(RECIPE, listing, 0.001)
    for name, follower in (("dictionary", dictionary), ("gallery", gallery)):
        for change, later in (("adding", whole), ("removing", listing)):
            started = time.process_time()
            follower = follower.follow(later)
            print(f"  {change} one person in the {name}: {time.process_time() - started:.2f} s", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[1000, 10_000])
    parser.add_argument("--probes", type=int, default=400)
    arguments = parser.parse_args()
    modest()
    for each in arguments.sizes:
        long_lists(each, arguments.probes)
