import threading

from halfseen.processes.following import Following, roster_path
from halfseen.watchlist.roster import Roster
from support import eventually


def test_the_old_list_serves_until_the_new_one_is_built(tmp_path):
    building, finish = threading.Event(), threading.Event()

    def build(roster):
        if roster.models == "new":
            building.set()
            finish.wait()
        return roster.models

    Roster("", "old", [], []).write(roster_path(tmp_path))
    following = Following(tmp_path, build)
    eventually(lambda: Roster("", "new", [], []).write(roster_path(tmp_path)) or building.wait(1))
    assert following.current == "old"
    finish.set()
    eventually(lambda: following.current == "new")
