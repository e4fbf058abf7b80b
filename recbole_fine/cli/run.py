"""`recbole-fine run`."""

import logging
from typing import Any

from pydantic import BaseModel, Field

from recbole_fine import pipeline
from recbole_fine.cli.arguments import ClusterArguments, DatasetArguments, dry_run
from recbole_fine.cli.command import Command
from recbole_fine.experiment.options import DEFAULT_MODEL, RunOptions

logger = logging.getLogger(__name__)


class ModelArguments(BaseModel):
    model: str = Field(
        DEFAULT_MODEL, description="A model of ours or of RecBole, or several: FineRec,SASRec."
    )


def run(**arguments: Any) -> int:
    if dry_run(arguments):
        return 0
    arguments["command"] = [
        "recbole-fine",
        "run",
        *(f"--{name}={value}" for name, value in arguments.items()),
    ]
    results = pipeline.run(**arguments)
    print(results.table())
    logger.info("The run is saved in %s", results.folder)
    return 1 if results.failures else 0


COMMAND = Command(
    run,
    [ModelArguments, DatasetArguments, RunOptions, pipeline.PrepareOptions, ClusterArguments],
    others="Every option of RecBole and of the models is taken too, in RecBole's spelling: "
    "--learning_rate=0.01, --config_files=a.yaml.",
)
