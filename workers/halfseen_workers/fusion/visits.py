"""A visit is one person on one camera until unseen for ten seconds, over any number of tracks."""

VISIT_GAP = 10.0


class Visits:
    def __init__(self, earlier: dict[str, float]) -> None:
        """`earlier` says when each person was last seen before a restart, in seconds since 1970."""
        self._earlier = earlier
        self._seen: dict[str, float] = {}  # media time; no larger than the list

    def begins(self, person: str, since: float, captured_since: float) -> bool:
        """Whether a face in view `since` then is a new visit. It may have taken long to be recognised."""
        if person in self._seen:
            return since - self._seen[person] >= VISIT_GAP
        return not (person in self._earlier and abs(captured_since - self._earlier[person]) < VISIT_GAP)

    def saw(self, person: str, time: float) -> None:
        self._seen[person] = time
