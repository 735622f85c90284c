"""One watch-list on several hosts, through Redis.

The authority's store is the list. It publishes a `record` of each person, which followers copy. A follower's own
change holds there at once, and goes to the authority as an `offer`. A tombstone needs nobody's consent.
Only a tombstone deletes, so a Redis that has lost its data empties no list: the hosts just write it all again.
"""

import fcntl
import logging
import re
import uuid
from collections.abc import Collection, Mapping
from typing import Any

import redis
from pydantic import ValidationError

from halfseen import audit
from halfseen.alerts.connection import connect, plain_errors
from halfseen.config import Config
from halfseen.watchlist.replica import PERSON_ID, Progress, Record, Replica
from halfseen.watchlist.store import photo_hash
from halfseen.watchlist.sweep import sweep
from halfseen_workers.errors import InputError

log = logging.getLogger(__name__)

PERSON = "halfseen:list:person:"  # and the id: a hash of `record`, `offer:*` and `photo:*`, or of `removed` alone
CHANGES = "halfseen:list:changes"  # the ids, in the order of their latest change
MARKS = "halfseen:list:marks"
BATCH = 100
ACTOR = "other-host"
# ARGV: the id, how many fields to delete, those fields, and then fields and values to set.
_WRITE = """
if redis.call('HEXISTS', KEYS[1], 'removed') == 1 then return end
local first = 3 + tonumber(ARGV[2])
if ARGV[first] == 'removed' then redis.call('DEL', KEYS[1]) end
for i = 3, first - 1 do redis.call('HDEL', KEYS[1], ARGV[i]) end
for i = first, #ARGV, 2 do redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1]) end
local latest = redis.call('ZREVRANGE', KEYS[2], 0, 0, 'WITHSCORES')[2] or 0
redis.call('ZADD', KEYS[2], latest + 1, ARGV[1])
"""


class Sharing:
    def __init__(self, config: Config) -> None:
        self._config, self._store, self._redis = config, Replica(config.state), connect(config.redis)
        self._authority, self._known_private = config.watchlist.share == "authority", False
        self._sweep_due = False

    def catch_up(self) -> None:
        while self.exchange():
            pass

    def exchange(self) -> bool:
        """Settles a batch of changes each way. Returns whether there may be more."""
        self._store.progress()  # makes the state folder
        try:
            with (self._config.state / "watchlist.lock").open("a") as lock, plain_errors():
                fcntl.flock(lock, fcntl.LOCK_EX)  # the daemon, the console and commands take turns
                return self._exchange()
        except InputError as error:
            self._known_private = False
            raise InputError(f"the watch-list is not being shared: {error}") from None
        finally:
            if self._sweep_due:
                sweep(self._store.unswept(), self._config.state)
                self._sweep_due = False

    def _exchange(self) -> bool:
        progress = self._store.progress()
        intact = progress.mark.startswith(self._config.watchlist.share) and self._redis.sismember(MARKS, progress.mark)
        if not (intact and self._known_private):
            self._check_private()
        if not intact:
            self._store.note_progress(progress := Progress(self._new_mark()))
        ours = self._store.changes(progress.sent, BATCH)
        replies: Any = self._redis.zrangebyscore(CHANGES, progress.received + 1, "+inf", 0, BATCH, withscores=True)
        theirs = {id_.decode(errors="replace"): int(number) for id_, number in replies}
        if not ours and not theirs:
            return False
        for person_id in theirs | ours:
            if re.fullmatch(PERSON_ID, person_id):
                self._settle(person_id)
        # The new mark comes after this batch, so a Redis that goes back to before any of it has lost the mark too.
        mark = self._new_mark()
        sent, received = max(ours.values(), default=progress.sent), max(theirs.values(), default=progress.received)
        if self._redis.srem(MARKS, progress.mark):
            self._store.note_progress(Progress(mark, sent, received))
        return len(theirs) == BATCH or bool(self._store.changes(sent, 1))

    def _new_mark(self) -> str:
        self._redis.sadd(MARKS, mark := f"{self._config.watchlist.share}:{uuid.uuid4().hex}")
        return mark

    def _check_private(self) -> None:
        with connect(self._config.redis) as anyone:
            anyone.connection_pool.connection_kwargs.update(username=None, password=None)
            try:
                anyone.hkeys(PERSON)
            except (redis.AuthenticationError, redis.exceptions.NoPermissionError):
                self._known_private = True
                return
        raise InputError("Redis would show it to anyone who connects; let only the hosts' user read halfseen:list:*")

    def _settle(self, person_id: str) -> None:
        """Takes what Redis has of a person and this store lacks, and gives what Redis lacks."""
        replies: Any = self._redis.hkeys(PERSON + person_id)
        fields = {field.decode(errors="replace") for field in replies}
        if "removed" in fields:
            self._remove(person_id)
        elif self._store.is_removed(person_id):
            self._write(person_id, {"removed": b"1"})
        else:
            offers = sorted(field for field in fields if self._authority and field.startswith("offer:"))
            published, *_ = [self._take(person_id, field) for field in ["record", *offers]]
            if own := self._store.record(person_id):
                self._give(person_id, own, published, fields, offers)
            elif offers:  # they were of someone who is listed under another id
                self._redis.hdel(PERSON + person_id, *fields)

    def _remove(self, person_id: str) -> None:
        if ids := self._store.remove(person_id):
            self._sweep_due = True
            audit.record(self._config.state, ACTOR, "removed", *ids)

    def _take(self, person_id: str, field: str) -> Record | None:
        text: Any = self._redis.hget(PERSON + person_id, field)
        try:
            record = Record.model_validate_json(text) if text else None
        except (ValidationError, InputError):
            log.error("Redis holds a record of person %s that cannot be read; it is left out", person_id)
            return None
        if not record:
            return None
        own = self._store.record(person_id)
        later = record.later_photos(own)
        contents: Any = (self._redis.hget(PERSON + person_id, f"photo:{photo}") for photo in later)
        photos = {photo_hash(content): content for content in contents if content}
        if self._store.merge(person_id, record, photos, authority=self._authority):
            self._sweep_due |= not all(origin.kept for origin in later.values())
            audit.record(self._config.state, ACTOR, "edited" if own else "enrolled", person_id)
        if any(map(self._store.is_removed, record.aliases)):
            self._remove(person_id)
        return record

    def _give(self, person_id: str, own: Record, published: Record | None, fields: set[str], offers: list[str]) -> None:
        text = own.model_dump_json().encode()
        field = "record" if self._authority else f"offer:{photo_hash(text)}"
        if not offers and not (own.adds_to(published) and (self._authority or field not in fields)):
            return
        values, dropped = {field: text}, [f"photo:{photo}" for photo, origin in own.photos.items() if not origin.kept]
        for photo in own.later_photos(published):
            if content := self._store.photo(person_id, photo):
                values[f"photo:{photo}"] = content
        self._write(person_id, values, offers + dropped)

    def _write(self, person_id: str, values: Mapping[str, bytes], unwanted: Collection[str] = ()) -> None:
        pairs: list[Any] = [each for pair in values.items() for each in pair]
        self._redis.eval(_WRITE, 2, PERSON + person_id, CHANGES, person_id, len(unwanted), *unwanted, *pairs)
