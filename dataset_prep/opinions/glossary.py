"""What is known of reviews before any is read: common attributes, and words that suggest none."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

# Alone, these are neither an opinion nor a thing that one describes.
FUNCTION_WORDS = """a an the this that these those it it's its they them they're their there i i'm i've me my we
us our you your he she his her who which what and or but so as than if of for with to in on at by from about is
was are were be been am have has had do does did will would can could also just very really too all one""".split()

# These fit any attribute, so likeness to them is no sign of one.
GENERAL_WORDS = """product item thing things stuff purchase one it they this that everything place experience
time day people person way good great nice excellent amazing awesome perfect best love like happy recommend fine
ok bad terrible horrible awful worst poor disappointed problem very really so not no the a and is was are have
had i we you my of for with to in on get got bought use used . , !""".split()


class Entry(NamedTuple):
    names: list[str]  # the first is the usual one
    cues: list[str]

    @property
    def words(self) -> list[str]:
        return [name.lower() for name in self.names] + self.cues


@cache
def glossary() -> list[Entry]:
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    parts = (line.split(":") for line in lines if line and not line.startswith("#"))
    return [Entry(names.split(", "), cues.split()) for names, cues in parts]
