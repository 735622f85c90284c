"""An identity worker: aligned faces in, MODEST's and the embedder's vectors out."""

from itertools import chain

from halfseen.processes.shell import Shell
from halfseen_workers.bundle import Bundle
from halfseen_workers.face import AverageFace
from halfseen_workers.identity import Identity
from halfseen_workers.messages import Vectors


def run(shell: Shell) -> None:
    bundle = Bundle(shell.plan.recipe.bundle)
    identity = Identity(shell.plan.recipe, bundle)
    identity.describe([bundle.part("average", AverageFace).as_face()])
    fusion = shell.outlet("fusion", 1000)
    for faces in shell.messages(shell.inbox(4 + len(shell.plan.sources))):
        if faces is None:
            continue
        vectors = identity.describe(list(faces.by_track.values()))
        fusion.send(Vectors(faces.camera, faces.time, dict(zip(faces.by_track, vectors, strict=True))))
        for matcher in chain.from_iterable(vectors):
            shell.count(matcher, faces.camera)
