"""`recbole-fine opinions`."""

from recbole_fine import pipeline
from recbole_fine.cli.arguments import ClusterArguments, TextArguments, dry_run, export
from recbole_fine.cli.command import Command


def opinions(**arguments: str) -> None:
    if not dry_run(arguments):
        export(pipeline.write_opinions, **arguments)


COMMAND = Command(opinions, [TextArguments, pipeline.ExtractOptions, ClusterArguments], positional=["source"])
