"""The `recbole-fine` command. Each subcommand is a module here with a `COMMAND`, and a row below."""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from recbole_fine import __version__
from recbole_fine.errors import UsageError, unknown

COMMANDS = {
    "run": "Train and compare models on a dataset, preparing it first if need be.",
    "recommend": "List items for a user, a new history or everyone, with reasons.",
    "serve": "Serve a run's recommendations over HTTP, with a page to explore them.",
    "prepare": "Turn a review file into RecBole's atomic files.",
    "opinions": "Extract opinions on attributes from reviews.",
    "ages": "Extract children's ages from reviews.",
    "learn": "Adapt the built-in opinion extractor to labelled reviews.",
}
FAILED, MISUSED, INTERRUPTED = 1, 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status. A user's mistake gives one message."""
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        with _logs_on_stderr(), _seldom_collecting():
            status = _dispatch(name, rest)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        print("Interrupted. Finished work is kept.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except Exception as error:
        message = _explain(error)
        if message is None:
            raise
        print(f"error: {message}", file=sys.stderr)
        return FAILED if isinstance(error, OSError | MemoryError) else MISUSED


def _dispatch(name: str, arguments: list[str]) -> int:
    if name in ("-h", "--help", "help"):
        rows = "\n".join(f"  {command:<11}{summary}" for command, summary in COMMANDS.items())
        print(
            f"usage: recbole-fine COMMAND ...\n\n{rows}\n\n`recbole-fine COMMAND --help` lists its options."
        )
        return 0
    if name == "--version":
        print(__version__)
        return 0
    if name not in COMMANDS:
        raise UsageError(f"{unknown('command', name, COMMANDS)} The commands are {', '.join(COMMANDS)}.")
    status: int = import_module(f"{__name__}.{name}").COMMAND.main(name, COMMANDS[name], arguments)
    return status


def _explain(error: Exception) -> str | None:
    """The message for an error that the user can mend; None for a fault of the program."""
    from pydantic import ValidationError

    from recbole_fine.files import is_full
    from recbole_fine.pipeline import InputError

    if isinstance(error, UsageError | InputError):
        return str(error)
    if isinstance(error, ValidationError):
        problem = error.errors()[0]
        flag = f"--{problem['loc'][0]}={problem['input']}: " if problem["loc"] else ""
        return f"{flag}{problem['msg'].removeprefix('Value error, ')}."
    if isinstance(error, MemoryError):
        return "Out of memory. Use a smaller batch size or a larger --k_core, or a machine with more."
    if isinstance(error, OSError):
        cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
        full = is_full(error) or "No space left" in cause
        return f"{cause}. Free some space, and run the command again." if full else f"{cause}."
    return None


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """Importing torch makes a million objects that all stay. Seeking garbage among them takes seconds."""
    usual = gc.get_threshold()
    gc.set_threshold(50_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
        atexit.register(gc.freeze)  # or the interpreter searches them all again as it ends


@contextmanager
def _logs_on_stderr() -> Iterator[None]:
    handler, loggers = logging.StreamHandler(), list(map(logging.getLogger, ["recbole_fine", "dataset_prep"]))
    for logger in loggers:
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        logger.propagate = False  # RecBole gives the root logger handlers of its own
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeHandler(handler)
            logger.propagate = True
