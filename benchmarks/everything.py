"""Every command and public function beside its peer or floor: python benchmarks/everything.py [REVIEWS]

It takes a small and a large synthetic shop, or else the review file given.
"""

import argparse
import logging
import tempfile
from pathlib import Path

import age_mining
import baselines
import bridge
import commands
import finerec
import llm
import prepare
import serving
from commands import Case
from large_shop import write_shop
from measure import ratio, spoken
from tqdm import tqdm

SIZES = (3000, 50_000)
LLM_REVIEWS = 500


def tables(case: Case):
    reviews, tsv, lines = case.reviews(), case.folder / "table.tsv", case.folder / "table.jsonl"
    reviews.drop("text").write_csv(tsv, separator="\t")
    reviews.write_ndjson(lines)
    for kind, path in {"TSV": tsv, "JSON Lines": lines}.items():
        yield from prepare.pairs(f"prepare(), no text, {kind}", path, 2, ("user", "item", "date"))


def pairs(case: Case):
    texts = case.reviews()["text"].drop_nulls()
    yield from llm.pairs(texts.head(LLM_REVIEWS).to_list())
    yield from tables(case)
    yield from age_mining.pairs(case.source, texts)
    yield from commands.reading(case)
    yield from commands.running(case)
    yield from bridge.pairs(case.dataset, batches=2)
    yield from baselines.pairs(case.dataset)
    yield from finerec.pairs(case.dataset, sasrec_batches=4)
    yield from serving.pairs(case.run)
    yield from commands.filtering(case)


def measured(name: str, source: Path, folder: Path):
    return list(tqdm(pairs(Case(source, folder)), name, unit=" rows", disable=None))


def print_table(columns: dict) -> None:
    """In Markdown."""
    rows = [["Job", "Beside", *(heading for name in columns for heading in (name, "Ratio"))]]
    for row in zip(*columns.values(), strict=True):
        cells = (
            cell for pair in row for cell in (f"{spoken(pair.ours)} / {spoken(pair.theirs)}", ratio(pair))
        )
        rows.append([row[0].job, row[0].beside, *cells])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    for row in rows:
        print("|", " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)), "|")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source", type=Path, nargs="?", metavar="REVIEWS", help="with texts and dates")
    source = parser.parse_args().source
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        if source:
            cases = {source.name: (source.resolve(), Path(scratch))}
        else:
            folders = {size: Path(scratch, str(size)) for size in SIZES}
            cases = {f"{size:,} reviews": (write_shop(at, size), at) for size, at in folders.items()}
        print_table({name: measured(name, *case) for name, case in cases.items()})
