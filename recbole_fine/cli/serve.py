"""`recbole-fine serve`."""

import os

from pydantic import Field

from recbole_fine.cli.command import Command
from recbole_fine.cli.recommend import RunArguments
from recbole_fine.errors import UsageError
from recbole_fine.serving.access import TOKEN_VARIABLE, check_address
from recbole_fine.serving.requests import checked


class Arguments(RunArguments):
    port: int = Field(8000, ge=0, le=65535, description="The port to listen on; 0 takes a free one.")
    host: str = Field(
        "127.0.0.1",
        description=f"The address to listen on. Any but loopback needs a token in {TOKEN_VARIABLE}.",
    )


def serve(**given: str) -> None:
    arguments, token = checked(Arguments, **given), os.environ.get(TOKEN_VARIABLE)
    check_address(arguments.host, token)
    try:
        from recbole_fine.serving import server
    except ModuleNotFoundError as error:
        raise UsageError(
            f"The server needs {error.name} (the extra serve). Run: pip install fastapi uvicorn"
        ) from error
    server.serve(arguments.load(), arguments.host, arguments.port, token)


COMMAND = Command(serve, [Arguments], positional=["run"])
