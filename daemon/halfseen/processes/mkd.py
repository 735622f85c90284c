"""An MKD-SRC worker: partial faces in, class residuals out."""

import numpy as np

from halfseen.processes.following import Following
from halfseen.processes.shell import Shell
from halfseen.watchlist.roster import Roster
from halfseen_workers.bundle import Bundle
from halfseen_workers.messages import Residuals
from halfseen_workers.mkd.dictionary import Dictionary
from halfseen_workers.mkd.model import MkdModel

_NOISE = np.random.default_rng(0).integers(256, size=(32, 32, 3), dtype=np.uint8)


def run(shell: Shell) -> None:
    model = Bundle(shell.plan.recipe.bundle).part("mkd", MkdModel)

    def build(roster: Roster) -> tuple[str, Dictionary]:
        return roster.version, Dictionary(model, [template.atoms for template in roster.load().templates])

    following = Following(shell.job.folder, build)
    following.current[1].support(model.probe_piece(_NOISE))  # numba compiles now, not at the first face
    fusion = shell.outlet("fusion", 1000)
    for faces in shell.messages(shell.inbox(4 + len(shell.plan.sources))):
        if faces is None:
            continue
        version, dictionary = following.current
        residuals = {track: dictionary.support(model.probe(face)) for track, face in faces.by_track.items()}
        fusion.send(Residuals(faces.camera, faces.time, version, residuals))
        shell.count("mkd", faces.camera, len(residuals))
