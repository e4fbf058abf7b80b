"""Keep secrets, the home directory and users' ids off a page that is meant to be shared."""

import os
import re
import shlex

import polars as pl

# What each pattern's group matches is kept, and the rest is the secret.
_SECRETS = [
    re.compile(r"(://)\S+(?=@)"),
    re.compile(r"""(://[^\s?#]*[?#])[^\s'"]+"""),
    re.compile(r"""(?i)((?<![a-z])(?:apikey|key|token|secret|password)=)(?:'[^']*'|"[^"]*"|[^\s,)'"]+)"""),
]
_WORD = re.compile(r"[\w@.+-]*\w")
# Repeated, these would be refused, train nothing or look for a machine that the reader lacks.
_OF_THIS_RUN = ("--output", "--resume", "--cluster")


def redact(text: str) -> str:
    return _home().sub("~", _without_secrets(text))


def shell_words(command: list[str]) -> list[str]:
    """The command quoted for a shell, so that it runs for anyone who has the files."""

    def quote(text: str) -> str:
        return '"$HOME"'.join(part and shlex.quote(part) for part in _home().split(text))

    pairs = (_without_secrets(word).partition("=") for word in command)
    return [quote(name + equals) + quote(value) for name, equals, value in pairs if name not in _OF_THIS_RUN]


def without_users(message: str, user_ids: pl.Series) -> str:
    """A bare number is left, since it is far likelier to be a size than an id."""
    named = set(user_ids.filter(user_ids.is_in(_WORD.findall(message))))

    def hide(word: re.Match[str]) -> str:
        quoted = message.endswith(("'", '"'), 0, word.start())
        return "[user]" if word[0] in named and (quoted or not word[0].isdigit()) else word[0]

    return _WORD.sub(hide, message)


def _without_secrets(text: str) -> str:
    for secret in _SECRETS:
        text = secret.sub(r"\1REDACTED", text)
    return text


def _home() -> re.Pattern[str]:
    # In a container there may be no home, where Path.home() raises, or it may be the root.
    home = os.path.expanduser("~").rstrip("/") or "~"  # noqa: PTH111
    return re.compile(rf"(?<![\w./-]){re.escape(home)}(?![\w.-])")
