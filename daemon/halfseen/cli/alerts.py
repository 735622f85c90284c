"""`halfseen alerts`"""

from contextlib import suppress
from typing import Annotated

import typer

from halfseen.cli.options import ConfigFile, Json, RedisUrl, settings

app = typer.Typer(help="Read alerts from Redis.", no_args_is_help=True)


@app.command()
def tail(
    last: Annotated[int, typer.Option("--last", "-n", min=0, help="Start this many events back.")] = 10,
    as_json: Json = False,
    redis: RedisUrl = None,
    config: ConfigFile = None,
) -> None:
    """Print the latest alerts, and each new one as it is raised."""
    from pydantic import ValidationError

    from halfseen.alerts.broker import Broker
    from halfseen.alerts.events import AlertEvent

    with suppress(KeyboardInterrupt):
        for event in Broker(redis or settings(config).redis.url).follow(last):
            with suppress(ValidationError):  # an event of another type
                print(event if as_json else AlertEvent.model_validate_json(event).describe(), flush=True)
