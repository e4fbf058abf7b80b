"""`recbole-fine learn`."""

from pydantic import BaseModel, Field

from recbole_fine import pipeline
from recbole_fine.cli.command import Command


class LearnArguments(BaseModel):
    labels: str = Field(description="JSON Lines of reviews with their labelled opinions.")
    out: str = Field(description="The file to write; give it to other commands as --learned.")


COMMAND = Command(pipeline.learn, [LearnArguments, pipeline.LearnOptions], positional=["labels"])
