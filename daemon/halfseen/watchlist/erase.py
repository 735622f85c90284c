"""Remove a person, or one of their photos, from everywhere that halfseen keeps them."""

from halfseen import audit
from halfseen.config import Config
from halfseen.watchlist.announce import share_now
from halfseen.watchlist.store import Store
from halfseen.watchlist.sweep import sweep
from halfseen_workers.errors import InputError


def erase(person_id: str, config: Config, actor: str) -> list[str]:
    """Returns what the user should be told: what could not be done now, and what will do it."""
    from halfseen.alerts.broker import Broker  # slow to load, and enrolment needs only `erase_expired`

    ids = _erase_here([person_id], config, actor)
    notices = share_now(config)
    try:
        Broker(config.redis).erase(*ids)
    except InputError as error:
        notices.append(f"any alerts of theirs are still in Redis; `halfseen run` erases them once it can ({error})")
    return notices


def erase_expired(config: Config) -> None:
    """Left to the authority of a shared list: a follower may have missed an extension, and a tombstone is final.

    The courier takes their alerts out of Redis.
    """
    if config.watchlist.share != "follower" and (expired := Store(config.state).expired()):
        _erase_here([entry.id for entry in expired], config, "expiry")


def drop_photo(person_id: str, photo: str, config: Config, actor: str) -> None:
    Store(config.state).drop_photo(person_id, photo)
    sweep([], config.state)
    audit.record(config.state, actor, "dropped-photo", person_id)


def _erase_here(people: list[str], config: Config, actor: str) -> list[str]:
    ids = [id_ for person_id in people for id_ in Store(config.state).remove(person_id)]
    try:
        audit.record(config.state, actor, "removed", *ids)
    finally:  # a log that cannot be written is no reason to keep their pictures
        sweep(ids, config.state)
    return ids
