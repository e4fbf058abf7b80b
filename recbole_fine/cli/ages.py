"""`recbole-fine ages`."""

from functools import partial

from recbole_fine import pipeline
from recbole_fine.cli.arguments import ClusterArguments, TextArguments, export
from recbole_fine.cli.command import Command

COMMAND = Command(
    partial(export, pipeline.write_ages),
    [TextArguments, pipeline.ReadOptions, ClusterArguments],
    positional=["source"],
)
