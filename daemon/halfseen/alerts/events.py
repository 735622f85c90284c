"""The public form of an alert. docs/events.md describes each field."""

import json
import uuid
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, Field

from halfseen_workers.arrays import Box
from halfseen_workers.messages import Alert
from halfseen_workers.template import Person


class AlertEvent(BaseModel):
    schema_version: Literal[1] = Field(1, alias="schema")
    type: Literal["alert"] = "alert"
    id: str
    source: Literal["live", "replay"]
    camera: str
    track: str
    time: str
    media_time: float
    box: list[int]
    person: Person
    score: float
    stranger_rate: float | None
    calibrated: bool
    matchers: dict[str, float]
    partial: bool

    def to_json(self) -> str:
        return json.dumps(self.model_dump(by_alias=True))

    def describe(self) -> str:
        when = self.time if self.source == "live" else f"{self.media_time:8.2f} s"
        remarks = rarity_in_words(self.stranger_rate) + ", partial face" * self.partial
        return f"{when}  {self.camera}  {self.person.name}  ({remarks})"


def rarity_in_words(stranger_rate: float | None) -> str:
    if stranger_rate is None:
        return "uncalibrated"
    if stranger_rate < 1e-6:
        return "under 1 stranger in 1,000,000 scores this high"
    return (
        "most strangers score this high"
        if stranger_rate > 0.5
        else f"1 stranger in {float(f'{1 / stranger_rate:.2g}'):,.0f} scores this high"
    )


def whole_pixels(box: Box) -> list[int]:
    return [round(float(value)) for value in box]


def alert_event(alert: Alert, camera: str, *, live: bool) -> AlertEvent:
    match = alert.match
    time = datetime.fromtimestamp(alert.captured, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return AlertEvent(
        schema=1,
        id=uuid.uuid5(uuid.NAMESPACE_OID, ascii((alert.camera, camera, time, alert.track, match.person.id))).hex,
        source="live" if live else "replay",
        camera=camera,
        track=alert.track,
        time=time,
        media_time=round(alert.time, 3),
        box=whole_pixels(alert.box),
        person=match.person,
        score=round(match.score, 3),
        stranger_rate=None if match.stranger_rate is None else float(f"{match.stranger_rate:.3g}"),
        calibrated=match.stranger_rate is not None,
        matchers={name: round(score, 2) for name, score in match.matchers.items()},
        partial=alert.partial,
    )
