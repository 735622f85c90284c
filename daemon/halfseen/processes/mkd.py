"""The MKD-SRC process: partial faces in, class residuals out. Its workers are threads, which share one dictionary."""

import threading
from concurrent.futures import ThreadPoolExecutor

from halfseen.processes.following import Following, roster_path
from halfseen.processes.shell import Shell
from halfseen.watchlist.roster import Roster
from halfseen_workers.arrays import Array
from halfseen_workers.bundle import Bundle
from halfseen_workers.face import AverageFace, Face
from halfseen_workers.messages import Residuals
from halfseen_workers.mkd.dictionary import Dictionary
from halfseen_workers.mkd.model import MkdModel

LONG_LIST = 400  # people; live, the other matchers do not wait for the atoms of more


def run(shell: Shell) -> None:
    plan, folder, threads = shell.plan, shell.job.folder, shell.plan.mkd_threads
    bundle = Bundle(plan.recipe.bundle)
    model = bundle.part("mkd", MkdModel)
    dictionary, turn = Dictionary(model), threading.Lock()
    dictionary.support(model.probe(bundle.part("average", AverageFace).as_face()))  # numba compiles now
    is_long = plan.live and len(Roster.read(roster_path(folder)).people) > LONG_LIST
    Following(folder, lambda roster: dictionary.follow(roster.load(), turn), dictionary if is_long else None)
    fusion, inbox = shell.outlet("fusion", 1000), shell.inbox(4 + len(plan.sources))

    def code(face: Face) -> Array:
        return dictionary.support(model.probe(face))

    # A lone worker stays on this thread, where the supervisor notices a hang soonest.
    share_out = ThreadPoolExecutor(threads).map if threads > 1 else map
    for first in filter(None, shell.messages(inbox)):
        batch = [first, *filter(None, (inbox.get(0) for _ in range(threads - 1)))]
        with turn:
            for faces, coded in [(faces, share_out(code, faces.by_track.values())) for faces in batch]:
                residuals = dict(zip(faces.by_track, coded, strict=True))
                fusion.send(Residuals(faces.camera, faces.time, dictionary.version, residuals))
                shell.count("mkd", faces.camera, len(residuals))
