"""An evaluation as a table, as JSON lines, and as one HTML page that needs nothing else."""

import itertools
import json
from dataclasses import asdict
from html import escape

import numpy as np

from halfseen.studies.evaluate import Result
from halfseen_workers.evaluation.measures import CURVE_FARS

HEADINGS = {
    "rank_1": "Rank-1",
    "dir_at_0.01": "DIR at 1%",
    "dir_at_0.1": "DIR at 10%",
    "verified_at_0.001": "VR at 0.1%",
    "verified_at_0.01": "VR at 1%",
    "found": "Found as set",
    "false_alerts": "False alerts as set",
}
LEGEND = (
    "DIR: listed people named first and above the threshold, at that share of strangers alerting (FAR). "
    "VR: true pairs accepted, at that share of false pairs. As set: at the configured false-alert rate. "
    "In brackets: 95% intervals, resampling people."
)
COLOURS = ("#000000", "#e69f00", "#56b4e9", "#009e73", "#cc79a7", "#d55e00", "#0072b2")
STYLE = (
    "body{font:15px system-ui,sans-serif;margin:2em auto;max-width:90em;padding:0 1em}"
    "svg{max-width:48em;font-size:12px}"
    "table{border-collapse:collapse;display:block;overflow-x:auto}"
    "td,th{padding:.3em .7em;border-bottom:1px solid #ddd;text-align:left}"
)


def _sections(results: list[Result]) -> list[tuple[str, list[Result], list[list[str]]]]:
    sections = []
    for group, grouped in itertools.groupby(results, lambda result: result.group):
        own = list(grouped)
        rows = [["Matchers", *(HEADINGS[name] for name in own[0].measures)]]
        rows += [
            [each.matchers, *(f"{x.value:.3f} ({x.low:.3f}-{x.high:.3f})" for x in each.measures.values())]
            for each in own
        ]
        sections.append(
            (
                f"{group}: {own[0].listed_probes} probes of listed people, {own[0].stranger_probes} of strangers",
                own,
                rows,
            )
        )
    return sections


def as_json(results: list[Result]) -> str:
    return "\n".join(
        json.dumps(asdict(result) | {"curve": list(zip(CURVE_FARS.round(5).tolist(), result.curve, strict=False))})
        for result in results
    )


def as_table(results: list[Result]) -> str:
    lines = []
    for title, _, rows in _sections(results):
        lines += [title, *("  ".join(cell.ljust(19) for cell in row).rstrip() for row in rows), ""]
    return "\n".join([*lines, LEGEND])


def as_html(results: list[Result]) -> str:
    page = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>halfseen evaluation</title><style>{STYLE}</style>'
    ]
    page.append(f"<h1>halfseen evaluation</h1><p>{LEGEND}</p>")
    for title, own, (header, *rows) in _sections(results):
        cells = [f"<tr><th>{'<th>'.join(header)}", *(f"<tr><td>{'<td>'.join(row)}" for row in rows)]
        page += [f"<h2>{escape(title)}</h2><table>", *cells, "</table>", _plot(own) if own[0].curve else ""]
    return "\n".join(page)


def _plot(results: list[Result]) -> str:
    """DIR against FAR, on a logarithmic axis."""

    def x(far: float) -> float:
        return float(500 + 150 * np.log10(far))

    def y(rate: float) -> float:
        return 320 - 300 * rate

    parts = ['<svg viewBox="0 0 680 370" role="img" aria-label="DIR against FAR">']
    for far in (0.001, 0.01, 0.1, 1):
        parts.append(
            f'<path d="M{x(far)} 20V320" stroke="#ddd"/><text x="{x(far)}" y="338" text-anchor="middle">{far:g}</text>'
        )
    for rate in (0, 0.25, 0.5, 0.75, 1):
        parts.append(
            f'<path d="M50 {y(rate)}H500" stroke="#ddd"/>'
            f'<text x="44" y="{y(rate) + 4}" text-anchor="end">{rate:g}</text>'
        )
    for place, (result, colour) in enumerate(zip(results, COLOURS, strict=False)):
        points = " ".join(f"{x(far):.1f},{y(rate):.1f}" for far, rate in zip(CURVE_FARS, result.curve, strict=True))
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts.append(f'<text x="515" y="{30 + 20 * place}" fill="{colour}">{result.matchers}</text>')
    parts.append('<text x="275" y="360" text-anchor="middle">Share of strangers who alert (FAR)</text>')
    return "".join([*parts, '<text transform="translate(11 170) rotate(-90)" text-anchor="middle">DIR</text></svg>'])
