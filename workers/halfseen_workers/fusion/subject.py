"""One person's stretch of a track. A track that jumps to another face gets a new subject."""

from dataclasses import dataclass, field

from halfseen_workers.fusion.evidence import Evidence
from halfseen_workers.fusion.gallery import Scores
from halfseen_workers.template import Person
from halfseen_workers.views import View


@dataclass
class Subject:
    id: str
    since: float
    views: dict[View, Evidence] = field(default_factory=dict)
    looks: int = 0
    person: Person | None = None
    scores: Scores | None = None  # the latest
    ordinary: bool = False  # no more like anyone listed than many strangers are
    challenger: "Subject | None" = None  # a look that was unlike the rest, held until the next one

    def add(self, look: Evidence) -> None:
        self.looks += 1
        if look.view in self.views:
            self.views[look.view].merge(look)
        else:
            self.views[look.view] = look

    @property
    def evidence(self) -> Evidence:
        """That of the view in which most has been seen."""
        return max(self.views.values(), key=lambda evidence: evidence.worth)
