"""Redis: one channel and one stream, both named halfseen:alerts."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import redis

from halfseen_workers.errors import InputError

NAME = "halfseen:alerts"
STREAM_LENGTH = 100_000
REMEMBER_SECONDS = 24 * 3600
# One script, so that an alert sent again after a timeout stands in the stream once.
_DELIVER_ONCE = """
if redis.call('EXISTS', KEYS[2]) == 1 then return 0 end
redis.call('XADD', KEYS[1], 'MAXLEN', '~', ARGV[2], '*', 'event', ARGV[1])
redis.call('SET', KEYS[2], 1, 'EX', ARGV[3])
redis.call('PUBLISH', KEYS[1], ARGV[1])
return 1
"""


class Broker:
    def __init__(self, url: str) -> None:
        try:
            self._redis = redis.Redis.from_url(url, decode_responses=True, socket_timeout=5, socket_connect_timeout=3)
        except ValueError:  # its message may quote a piece of the password
            raise InputError(
                "the Redis URL is not valid: it should be like redis://HOST:6379/0 or unix:///PATH"
            ) from None

    def check(self) -> None:
        with _plain_errors():
            self._redis.ping()

    def deliver(self, key: str, event: str) -> None:
        """Nothing is sent if an event was delivered under the same key in the last day."""
        with _plain_errors():
            self._redis.eval(_DELIVER_ONCE, 2, NAME, f"halfseen:sent:{key}", event, STREAM_LENGTH, REMEMBER_SECONDS)

    def follow(self, last: int = 0) -> Iterator[str]:
        """The stream's `last` events, then each new one. Unlike pub/sub, the stream leaves no gaps."""
        with _plain_errors():
            newest: Any = self._redis.xrevrange(NAME, count=last + 1)
            position = newest[last][0] if len(newest) > last else "0"
            while True:
                replies: Any = self._redis.xread({NAME: position}, count=100, block=2000)
                for entry, fields in replies[0][1] if replies else []:
                    position = entry
                    yield fields["event"]


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except redis.RedisError as error:
        raise InputError(f"Redis: {error}") from None
