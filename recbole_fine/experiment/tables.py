"""The table for a terminal, a spreadsheet, Markdown and LaTeX. Names stay text in each."""

import re
import textwrap

import polars as pl

from recbole_fine.experiment.results import Results, Row
from recbole_fine.files import write_text
from recbole_fine.spreadsheet import as_text

SIGNIFICANCE = 0.05
_SPELLINGS = ("NDCG", "MRR", "MAP", "GAUC", "AUC", "MAE", "RMSE", "LogLoss", "ItemCoverage", "TailPercentage")
# Not shares, so not shown in percent.
_PLAIN = ("AveragePopularity", "ShannonEntropy", "GiniIndex", "MAE", "RMSE", "LogLoss")
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
_LATEX |= {character: "\\" + character for character in "&%$#_{}"}
_LATEX |= {"±": r"$\pm$", "▲": r"$^{\uparrow}$", "▼": r"$^{\downarrow}$"}


def metric_title(metric: str) -> str:
    """`ndcg@10` as `NDCG@10`."""
    name, at, k = metric.partition("@")
    spelt = {spelling.lower(): spelling for spelling in (*_SPELLINGS, *_PLAIN)}
    return spelt.get(name, name.capitalize()) + at + k


def figure(metric: str, value: float) -> str:
    return f"{value:.4g}" if metric_title(metric).partition("@")[0] in _PLAIN else f"{100 * value:.2f}"


def metrics(results: Results) -> list[str]:
    return list(dict.fromkeys(metric for row in results.rows for metric in row.mean))


def mark(results: Results, row: Row, metric: str) -> str:
    """▲ or ▼ where the row is significantly above or below the one that it is tested against."""
    if row.p_values.get(metric, 1.0) >= SIGNIFICANCE:
        return ""
    other = next(other for other in results.rows if other.name == row.against)
    return "▲" if row.mean[metric] > other.mean[metric] else "▼"


def cells(results: Results) -> list[list[str]]:
    """The header, then a line a row."""

    def cell(row: Row, metric: str) -> str:
        if metric not in row.mean:
            return ""
        spread = f" ± {figure(metric, row.spread[metric])}" if row.spread else ""
        return f"{figure(metric, row.mean[metric])}{spread} {mark(results, row, metric)}".strip()

    names = metrics(results)
    lines = [
        [
            row.name,
            *(cell(row, name) for name in names),
            f"{row.fit_seconds:.{1 if row.fit_seconds >= 1 else 2}f}",
        ]
        for row in results.rows
    ]
    return [["Model", *map(metric_title, names), "Fit (s)"], *lines]


def caption(results: Results) -> str:
    protocol, seeds = results.protocol, len(results.protocol.seeds)
    terms = ["stock RecBole's protocol"]
    if protocol.name == "fair":
        split = {"leave_one_out": "leave-one-out", "ratio": "per-user ratio split", "time": "split by date"}
        seen = "excluded" if protocol.exclude_seen else "kept"
        terms = [
            split[protocol.split],
            "full ranking",
            f"seen items {seen}",
            "refit" if protocol.refit else "no refit",
        ]
        terms += ["ties shuffled"] if protocol.ties == "shuffle" else []
    terms.append(f"mean ± standard deviation of {seeds} seeds" if seeds > 1 else "one seed")
    dataset = results.dataset + (" (synthetic data)" if results.synthetic else "")
    sentences = [f"Test results on {dataset}, in percent: {', '.join(terms)}."]
    against = [row.against for row in results.rows if row.p_values and not row.age_filter][:1]
    if any(row.p_values and row.age_filter for row in results.rows):
        against.append(
            "for a filtered row the same model unfiltered" if against else "the same model unfiltered"
        )
    if against:
        sentences.append(
            f"▲ ▼: above or below {', or '.join(map(str, against))} "
            f"(paired t-test over users, Holm-corrected p < {SIGNIFICANCE})."
        )
    return " ".join(sentences)


def terminal_table(results: Results) -> str:
    lines = cells(results)
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    table = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
    table.insert(1, "  ".join("-" * width for width in widths))
    notes = [f"FAILED {failure.model}, seed {failure.seed}: {failure.error}" for failure in results.failures]
    if share := results.protocol.tied_share:
        notes.append(f"{share:.0%} of the test reviews have the same time as their user's previous one.")
    return "\n".join([*table, "", *textwrap.wrap(caption(results), 100), *notes])


def markdown_table(results: Results) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&#~$])", r"\\\1", text)

    header, *lines = (f"| {' | '.join(map(escape, line))} |" for line in cells(results))
    rule = "|---|" + "---:|" * (len(metrics(results)) + 1)
    return "\n".join([header, rule, *lines, "", escape(caption(results)), ""])


def latex_table(results: Results) -> str:
    escapes = str.maketrans(_LATEX)
    header, *lines = (
        " & ".join(cell.translate(escapes) for cell in line) + r" \\" for line in cells(results)
    )
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}",
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{caption(results).translate(escapes)}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(metrics(results)) + 1)}}}",
            *(r"\toprule", header, r"\midrule", *lines, r"\bottomrule"),
            r"\end{tabular}",
            "\\end{table}\n",
        ]
    )


def csv_table(results: Results) -> str:
    """Unrounded shares, with each metric's spread and p-value in columns of their own."""

    def line(row: Row) -> dict[str, object]:
        kinds = {"": row.mean, " std": row.spread, " p": row.p_values}
        figures = {
            name + kind: values.get(name) for name in metrics(results) for kind, values in kinds.items()
        }
        return row.model_dump(include={"model", "age_filter", "seeds", "fit_seconds", "against"}) | figures

    return as_text(pl.DataFrame([line(row) for row in results.rows], infer_schema_length=None)).write_csv()


def write_tables(results: Results) -> None:
    for suffix, table in (("csv", csv_table), ("md", markdown_table), ("tex", latex_table)):
        write_text(results.folder / f"table.{suffix}", table(results))
