"""A command that has changed a shared list tells the other hosts before it ends."""

from halfseen.config import Config
from halfseen_workers.errors import InputError


def share_now(config: Config) -> list[str]:
    """Returns what the user should be told."""
    if config.watchlist.share == "off":
        return []
    from halfseen.watchlist.sharing import Sharing  # Redis's client is slow to load

    try:
        Sharing(config).catch_up()
    except InputError as error:
        return [f"{error}. `halfseen run` or `halfseen watchlist sync` will tell the other hosts once that is mended"]
    return []
