"""`recbole-fine recommend`."""

import logging
import sys
import warnings
from typing import TYPE_CHECKING

from pydantic import Field

from recbole_fine.cli.command import Command
from recbole_fine.errors import UsageError
from recbole_fine.serving.requests import Checked, Request, checked

if TYPE_CHECKING:
    from recbole_fine.serving.recommender import Recommender

logger = logging.getLogger(__name__)


class RunArguments(Checked):
    run: str = Field(description="A run folder: the --output of `recbole-fine run`.")
    model: str | None = Field(None, description="One of its models. By default the best on validation.")

    def load(self) -> "Recommender":
        from recbole_fine.serving.recommender import Recommender

        return Recommender.load(self.run, self.model)


with warnings.catch_warnings(action="ignore"):  # that `json` hides a deprecated method of pydantic's

    class Arguments(RunArguments):
        all: bool = Field(
            False, description="Recommend for every user, as CSV unless --out or --json is given."
        )
        json: bool = Field(False, description="Print a list of {item_id, title, score, reasons}.")  # type: ignore[assignment]
        out: str | None = Field(None, description="Write to this .csv, .json or .parquet file.")


def recommend(**given: str) -> None:
    arguments = checked(
        Arguments, **{name: given.pop(name) for name in Arguments.model_fields if name in given}
    )
    request = checked(Request, **given)
    if arguments.all == (request.user is not None or request.history is not None):
        raise UsageError("Say whom to recommend for, with one of --user=ID, --history=A,B,C and --all.")
    recommender = arguments.load()
    from recbole_fine.serving import export, terminal

    answer = None if arguments.all else recommender.respond(request)
    for note in answer.notes if answer else ():
        logger.warning("%s", note)
    tables = [answer.items] if answer else recommender.batches(**given)
    if arguments.out:
        export.export(tables, arguments.out)
    elif arguments.json:
        export.write_json(tables, sys.stdout)
    elif answer:
        print(terminal.readable(answer, recommender.model))
    else:
        export.write_csv(tables, sys.stdout)


COMMAND = Command(recommend, [Arguments, Request], positional=["run"])
