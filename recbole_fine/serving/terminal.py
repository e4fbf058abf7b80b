"""An answer for a person to read in a terminal."""

import re
import shutil
import textwrap

from recbole_fine.serving.answers import Answer

# Reviews and titles are strangers' text, and a terminal obeys control characters.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def readable(answer: Answer, model: str) -> str:
    lines = [f"Recommended by {model}"]
    if answer.child_ages:
        from recbole_fine.age.scale import spoken

        lines[0] += f", for {'a child' if len(answer.child_ages) == 1 else 'children'} aged "
        lines[0] += " and ".join(map(spoken, answer.child_ages))
    lines.append("")
    for rank, row in enumerate(answer.items.to_dicts(), 1):
        lines.append(f"{rank:>3}. {row['score']:>9.4g}  {_name(row['item_id'], row['title'])}")
        for reason in row.get("reasons", ()):
            lines += _wrapped(reason["text"], f"{reason['amount']:+.3g}" if reason["amount"] else "")
        lines += [""] * ("reasons" in row)
    if answer.items.is_empty():
        lines.append("No item is left to recommend.")
    if len(answer.removed):
        lines += [""] * bool(lines[-1]) + ["Removed by the age filter"]
        lines += [f"  {_name(item, title)}. {why}" for item, title, why in answer.removed.rows()]
    return "\n".join(_CONTROL.sub(" ", line) for line in lines).rstrip()


def _name(item_id: str, title: str | None) -> str:
    return f"{title} [{item_id}]" if title else item_id


def _wrapped(text: str, amount: str) -> list[str]:
    width = max(shutil.get_terminal_size((110, 24)).columns, 60)
    return textwrap.wrap(text, width, initial_indent=f"{amount:>16}  ", subsequent_indent=" " * 18)
