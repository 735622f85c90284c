import time

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from halfseen.processes.transport import Inbox, Outlet, address
from halfseen.processes.wire import decode, encode
from halfseen_workers.messages import Feedback, Residuals


@given(
    st.text(), arrays(st.sampled_from(["u1", "f4", "f8", "?"]), array_shapes(min_side=0)), st.floats(allow_nan=False)
)
def test_a_message_comes_back_as_it_was_sent(track, array, when):
    back = decode(encode(Residuals(3, when, "v", {track: array[::-1]})))
    assert (type(back), back.camera, back.time, back.roster) == (Residuals, 3, when, "v")
    np.testing.assert_array_equal(back.by_track[track], array[::-1], strict=True)


def flood(folder, on_drop):
    inbox, outlet = Inbox(address(folder, "test"), 3, on_drop), Outlet([address(folder, "test")], 100)
    for number in range(10):
        outlet.send(Feedback(0, number, []))
    time.sleep(0.2)
    return [message.time for message in iter(lambda: inbox.get(0.2), None)]


def test_a_live_queue_drops_the_oldest_and_says_so(socket_folder):
    dropped = []
    kept = flood(socket_folder, dropped.append)
    assert dropped[0].time == 0
    assert kept[-3:] == [7, 8, 9]
    assert sorted(kept + [message.time for message in dropped]) == list(range(10))


def test_replay_drops_nothing(socket_folder):
    assert flood(socket_folder, None) == list(range(10))


def test_live_a_message_that_nobody_takes_is_counted(socket_folder):
    dropped = []
    Outlet([address(socket_folder, "nobody")], 10, dropped.append).send("work")
    assert dropped == ["work"]
