"""`recbole-fine prepare`."""

from typing import Any

from recbole_fine import pipeline
from recbole_fine.cli.arguments import ClusterArguments, DatasetArguments, dry_run
from recbole_fine.cli.command import Command


def prepare(**arguments: Any) -> None:
    if dry_run(arguments):
        return
    manifest, name = pipeline.prepare(arguments.pop("source", None), **arguments), arguments["dataset"]
    print(pipeline.describe(name, manifest) if manifest else f"{name}: RecBole's own files, used as they are")


COMMAND = Command(
    prepare, [DatasetArguments, pipeline.PrepareOptions, ClusterArguments], positional=["source"]
)
