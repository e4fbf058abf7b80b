"""What each chart shows. The template draws them, with a panel or a label a model rather than a colour."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from recbole_fine.age.findings import Example, Shift
from recbole_fine.experiment.report.axes import Axis
from recbole_fine.experiment.results import Results, Run
from recbole_fine.experiment.tables import figure, metric_title

Point = tuple[float, float]

_HELD_OUT = "Held out"
_QUICKEST = 0.001  # seconds; a logarithmic axis has no zero


@dataclass(frozen=True)
class Line:
    points: Sequence[Point]
    style: str = "main"


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    lines: Sequence[Line]
    dots: Sequence[Point] = ()
    labels: Sequence[str] = ()  # of the dots, from the top down


@dataclass(frozen=True)
class Panel:
    """One model's charts."""

    model: str
    charts: Sequence[Chart]
    note: str = ""


def learning_curves(results: Results) -> list[Panel]:
    """Validation is on one scale for all models. Losses are not comparable, so each has its own."""
    metric = results.protocol.valid_metric
    trained = [run for run in results.runs if len(run.curve) > 1]
    values = [value for run in trained for _, value in _curve(run, "valid", _scale(metric))]
    shared = Axis.around(f"Validation {_with_unit(metric)}", [0, *values])
    panels = []
    for model in dict.fromkeys(run.model for run in trained):
        runs, charts = [run for run in trained if run.model == model], []
        x = Axis.around("Epoch", [1, *(run.curve[-1].epoch for run in runs)], least_step=1)
        valid = [Line(_curve(run, "valid", _scale(metric))) for run in runs]
        if any(line.points for line in valid):
            pairs = zip(runs, valid, strict=True)
            kept = [point for run, line in pairs for point in line.points if point[0] == run.epochs]
            charts.append(Chart(model, x, shared, valid, kept))
        loss = [Line(_curve(run, "loss"), "second") for run in runs]
        if losses := [value for line in loss for _, value in line.points]:
            charts.append(Chart(model, x, Axis.around("Training loss", losses), loss))
        panels.append(Panel(model, charts))
    return panels


def accuracy_against_time(results: Results) -> Chart | None:
    metric = results.protocol.valid_metric
    rows = [
        row for row in results.rows if not row.age_filter and math.isfinite(row.mean.get(metric, math.nan))
    ]
    if not rows:
        return None
    rows.sort(key=lambda row: -row.mean[metric])
    dots = [(max(row.fit_seconds, _QUICKEST), row.mean[metric] * _scale(metric)) for row in rows]
    spreads = [row.spread.get(metric, 0) * _scale(metric) for row in rows]
    whiskers = [
        Line([(seconds, max(mean - spread, 0)), (seconds, mean + spread)])
        for (seconds, mean), spread in zip(dots, spreads, strict=True)
    ]
    x = Axis.decades("Seconds to fit (log scale)", [seconds for seconds, _ in dots])
    y = Axis.around(f"Test {_with_unit(metric)}", (end for line in whiskers for _, end in line.points))
    return Chart("Accuracy against training time", x, y, whiskers, dots, [row.name for row in rows])


def fitted_age(example: Example) -> Chart:
    """The age paper's Figure 2."""
    dots = [(point.elapsed, point.age) for point in example.mentions]
    lines = [Line([(end.elapsed, end.age) for end in ends], "second") for ends in example.lines]
    times, ages = zip((0, 0), *dots, *(point for line in lines for point in line.points), strict=True)
    x, y = Axis.around("Years since the first mention", times), Axis.around("Age in years", ages)
    return Chart("One user's mentions and fitted age", x, y, lines, dots)


def age_shifts(shifts: list[Shift]) -> list[Panel]:
    """The age paper's Figure 3. The outermost percentiles are single users, and are left out."""
    x = Axis("Users, in order of shift (%)", [0, 25, 50, 75, 100])
    y = Axis.around("Age shift in years", [0, *(value for s in shifts for value in s.percentiles[1:-1])])
    panels = []
    for model in dict.fromkeys(shift.label for shift in shifts if shift.label != _HELD_OUT):
        shown = {
            "held-out" if shift.label == _HELD_OUT else "filtered" if shift.filtered else "unfiltered": shift
            for shift in shifts
            if shift.label in (_HELD_OUT, model)
        }
        lines = [Line(list(enumerate(shift.percentiles))[1:-1], kind) for kind, shift in shown.items()]
        means = ", ".join(f"{kind} {shift.mean:+.2f}" for kind, shift in shown.items())
        panels.append(Panel(model, [Chart(model, x, y, lines)], f"Mean: {means}"))
    return panels


def _curve(run: Run, field: str, scale: float = 1) -> list[Point]:
    """Without the epochs that did not measure the field, or that diverged."""
    points = ((point.epoch, getattr(point, field)) for point in run.curve)
    return [(epoch, value * scale) for epoch, value in points if value is not None and math.isfinite(value)]


def _scale(metric: str) -> float:
    """100 for a metric that the table shows in percent, else 1."""
    return float(figure(metric, 1))


def _with_unit(metric: str) -> str:
    return metric_title(metric) + (" (%)" if _scale(metric) > 1 else "")
