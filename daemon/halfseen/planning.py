"""From settings to the plan that a supervisor carries out."""

from halfseen.config import Config
from halfseen.processes.job import Plan, Source
from halfseen_workers.recipe import Recipe


def make_plan(config: Config, recipe: Recipe, sources: list[Source], *, live: bool) -> Plan:
    counts = {
        "detection": min(config.workers.detection, len(sources)),
        "identity": config.workers.identity * (recipe.matchers != ["mkd"]),
        "mkd": config.workers.mkd * ("mkd" in recipe.matchers),
        "fusion": 1,
    }
    workers = {stage: count for stage, count in counts.items() if count}
    detection, state = config.detection, str(config.state.absolute())
    return Plan(
        recipe,
        sources,
        live,
        state,
        workers,
        config.false_alert_rate,
        detection.frames_per_second,
        detection.smallest_face,
    )
