"""Fill the template. It escapes and redacts every value, so no part of the page can forget to."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from recbole_fine.bridge.lookup import bigger_is_better
from recbole_fine.experiment import tables
from recbole_fine.experiment.report import charts, data, privacy
from recbole_fine.experiment.results import Results
from recbole_fine.files import write_text
from recbole_fine.reviews import Reviews


def write_report(results: Results, reviews: Reviews | None) -> None:
    """`reviews` are all of the run's, held-out ones included; None if no model got as far as loading them."""
    page = _template().render(
        results=results,
        protocol=results.protocol,
        ages=results.ages,
        reviews=reviews,
        manifest=reviews.corpus.manifest if reviews else {},
    )
    write_text(results.folder / "report.html", page)


def _best(values: Iterable[float], metric: str) -> float | None:
    """None where there is nothing to tell apart."""
    distinct = set(values)
    choose = max if bigger_is_better(metric) else min
    return choose(distinct) if len(distinct) > 1 else None


def _redacted(value: Any) -> Any:
    return privacy.redact(value) if type(value) is str else value  # its subclass Markup is the template's own


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        finalize=_redacted,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(best=_best, metric=tables.metric_title, show=format)
    environment.globals.update(charts=charts, data=data, privacy=privacy, tables=tables)
    return environment.get_template("page.html")
