"""Options and model lists as typed on a command line. Nothing is evaluated."""

import ast
import re
from typing import Any

from recbole_fine.errors import UsageError

_WORDS = {"true": True, "false": False, "none": None, "null": None, "~": None}


def parse_value(text: Any) -> Any:
    """A Python literal, in which words need no quotes; else the text itself.

    >>> [parse_value(text) for text in ("1e-3", "false", "[Hit,NDCG]", "10,20", "2014-10-12", "[5,inf)")]
    [0.001, False, ['Hit', 'NDCG'], [10, 20], '2014-10-12', '[5,inf)']
    """
    if not isinstance(text, str):
        return text
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    try:
        return _literal(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, ValueError, TypeError):
        return text


def _literal(node: ast.expr | None) -> Any:
    match node:
        case ast.Name(id=word):
            return _WORDS.get(word.lower(), word)
        case ast.List(elts=parts) | ast.Tuple(elts=parts):
            return [_literal(part) for part in parts]
        case ast.Dict(keys=keys, values=values):
            return {_literal(key): _literal(value) for key, value in zip(keys, values, strict=True)}
        case ast.Constant(value=str() | int() | float() | None) | ast.UnaryOp():
            return ast.literal_eval(node)
    raise ValueError("not a literal")


def parse_models(text: str) -> list[tuple[str, str, dict[str, Any]]]:
    """Each model's label, name and own options.

    >>> parse_models("Pop, SASRec(n_layers=1,hidden_size=32)")[1]
    ('SASRec(n_layers=1,hidden_size=32)', 'SASRec', {'n_layers': 1, 'hidden_size': 32})
    """
    models = []
    for label in _split_at_commas(text):
        match = re.fullmatch(r"([\w.:]+)\s*(?:\((.*)\))?", label)
        pairs = [pair.partition("=") for pair in _split_at_commas(match[2] or "")] if match else []
        if not match or not all(equals for _, equals, _ in pairs):
            raise UsageError(f"Cannot read the model {label!r}. Write it as SASRec or SASRec(n_layers=1).")
        models.append(
            (label, match[1], {name.strip(): parse_value(value.strip()) for name, _, value in pairs})
        )
    return models


def _split_at_commas(text: str) -> list[str]:
    """Split at the commas that no bracket encloses."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part.strip()]
