"""The fusion process: every worker's answers in, alerts out."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from halfseen.alerts.events import AlertEvent, alert_event
from halfseen.alerts.outbox import Outbox
from halfseen.alerts.trouble import Trouble
from halfseen.processes.following import Following
from halfseen.processes.news import Progress, Raised
from halfseen.processes.presence import Presence
from halfseen.processes.shell import Shell
from halfseen.site_calibration import site_galleries
from halfseen_workers.errors import InputError
from halfseen_workers.fusion.collator import Collator
from halfseen_workers.fusion.picker import Picker
from halfseen_workers.fusion.stage import FusionStage
from halfseen_workers.messages import Alert, Feedback, Report, Residuals, Vectors

LIVE_PATIENCE = 1.0  # seconds to wait for a worker's answer


class Fusion:
    def __init__(self, shell: Shell) -> None:
        self._shell, self._plan, state = shell, shell.plan, Path(shell.plan.state)
        galleries = site_galleries(state, self._plan.recipe, self._plan.false_alert_rate)
        self._gallery = Following(shell.job.folder, galleries)
        self._stages: dict[int, FusionStage] = {}
        self._feedback = [shell.outlet("feedback", 1000, number) for number in range(self._plan.workers["detection"])]
        # Live only:
        self._outbox = Outbox(state)
        self._presences: dict[int, Presence] = {}
        self._pickers: dict[int, Picker] = {}
        self._unsafe = Trouble("alerts and visits are not safe on disk", "alerts and visits are safe on disk again")

    def run(self) -> None:
        collator = Collator(LIVE_PATIENCE if self._plan.live else float("inf"))
        fuse = self._fuse_live if self._plan.live else self._fuse_recorded
        for message in self._shell.messages(self._shell.inbox(1000)):
            if message is not None:
                collator.add(message, time.monotonic())
            for report, vectors, residuals in collator.ready(time.monotonic()):
                fuse(report, vectors, residuals)

    def _fuse_recorded(self, report: Report, vectors: Vectors | None, residuals: Residuals | None) -> None:
        camera = report.camera
        if camera not in self._stages:
            self._stages[camera] = FusionStage(self._plan.sources[camera].policy, {}, {})
        stage = self._stages.pop(camera) if report.last else self._stages[camera]
        for alert in stage.process(self._gallery.current, report, vectors, residuals):
            self._shell.supervisor.send(Raised(camera, self._event(alert).to_json()))
        self._tell(Feedback(camera, report.time, stage.settled()))
        decided = stage.decided()
        named = {person.name: report.boxes[track] for track, person in decided.items() if track in report.boxes}
        self._shell.supervisor.send(Progress(camera, report.time, named, report.last))

    def _fuse_live(self, report: Report, vectors: Vectors | None, residuals: Residuals | None) -> None:
        camera, source = report.camera, self._plan.sources[report.camera]
        if (report.awaits_vectors and not vectors) or (report.awaits_residuals and not residuals):
            self._shell.count("unanswered", camera)
        presence = self._presence(camera)
        if presence.resumes(report) or camera not in self._stages:
            self._stages[camera] = FusionStage(source.policy, dict(presence.seen), dict(presence.alerted))
            self._pickers[camera] = Picker(uuid.uuid4().hex)
        stage, gallery = self._stages[camera], self._gallery.current
        alerts = stage.process(gallery, report, vectors, residuals)
        raised = [(alert, self._raise(alert)) for alert in alerts]
        filed, wanted = self._pickers[camera].pick(gallery, report, vectors, stage.filed, raised)
        self._tell(Feedback(camera, report.time, stage.settled(), filed, wanted))
        present = [person.id for track, person in stage.decided().items() if track in report.boxes]
        if presence.watch(report, present, [alert.match.person.id for alert in alerts]) and present and not alerts:
            with self._on_disk():
                self._outbox.saw(source.name, present, report.captured)

    def _presence(self, camera: int) -> Presence:
        if camera not in self._presences:
            source, seen, alerted = self._plan.sources[camera], {}, {}
            with self._on_disk():
                seen, alerted = self._outbox.visits(source.name), self._outbox.last_alerts(source.name)
            path = Path(self._shell.job.folder, f"presence{camera}.json")
            self._presences[camera] = Presence(path, seen, alerted, source.policy.cool_down)
        return self._presences[camera]

    def _raise(self, alert: Alert) -> str:
        event = self._event(alert)
        with self._on_disk():
            self._outbox.put(event)
        self._shell.supervisor.send(Raised(alert.camera, text := event.to_json()))
        return text

    def _event(self, alert: Alert) -> AlertEvent:
        return alert_event(alert, self._plan.sources[alert.camera].name, live=self._plan.live)

    def _tell(self, feedback: Feedback) -> None:
        self._feedback[feedback.camera % len(self._feedback)].send(feedback)

    @contextmanager
    def _on_disk(self) -> Iterator[None]:
        """A full or failing disk must not stop an alert."""
        try:
            yield
        except InputError as error:
            self._unsafe.begin(error)
        else:
            self._unsafe.end()


def run(shell: Shell) -> None:
    Fusion(shell).run()
