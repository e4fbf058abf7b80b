"""The polarity of plain negated phrases, which are too rare in the taggers' labels to be learned well."""

import polars as pl

from dataset_prep.opinions.glossary import word_list

_NT = r" ?n ?['’] ?t"  # also as tokenisers leave it: "is n't", "isn ' t"
_DENIAL = rf"(?:not|never|\w*{_NT})(?: (?:too|very|so|that|overly|super|really|at all))*"
# These look like denials, and mean the opposite.
_CANNOT_BE = rf"(?:can ?not|could not|(?:ca|could){_NT}|never) (?:be|been|have been|felt)(?: any)?"
_STRESS = rf"(?:not only|not just|never (?:been|felt) so|{_CANNOT_BE} more)"


def polarity(opinion: pl.Expr, tagged: pl.Expr) -> pl.Expr:
    """The tagger's polarity, unless the whole opinion is like "isn't scratchy" or "not only rude"."""

    def like(pattern: str) -> pl.Expr:
        return opinion.str.contains(rf"(?i)^(?:\w+ )?(?:{pattern})$")

    praise, blame = (f"(?:{'|'.join(words)})" for words in (word_list("praise"), word_list("blame")))
    # "Not bad" may be neutral, and "if not worse" denies nothing.
    denied = like(f"{_DENIAL} {blame}(?: at all)?") & (tagged == "negative") & ~like("if not .*")
    praised = like(f"{_STRESS} {praise}|{_CANNOT_BE} (?:better|nicer|happier)")
    blamed = like(f"{_STRESS} {blame}|{_CANNOT_BE} worse")
    return (
        pl.when(denied | praised)
        .then(pl.lit("positive"))
        .when(blamed)
        .then(pl.lit("negative"))
        .otherwise(tagged)
    )
