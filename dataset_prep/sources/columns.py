"""Which column holds what. A new review format needs only its column names here."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from dataset_prep.errors import InputError

# Each role's usual names, the most telling first. Letter case, spaces and punctuation do not count.
_USER = (
    "user_id reviewer_id customer_id client_id buyer_id member_id author_id account_id shopper_id uid user "
    "customer reviewer buyer client author customer_email reviewer_email email username customer_name "
    "reviewer_name"
)
_ITEM = (
    "parent_asin asin item_id product_id business_id sku product_sku article_id listing_id movie_id book_id "
    "product_code stock_code product_handle iid item product business article"
)
_TITLE = "product_title item_title product_name item_name business_name"
_CATEGORIES = "categories category product_category product_categories main_category genres product_type"
_TIME = (
    "unix_review_time timestamp review_date review_time date_time date time created_at date_created created "
    "submitted_at submission_time posted_at reviewed_at order_date purchase_date invoice_date"
)


@lru_cache(4096)  # looking for a header asks for the same names many times
def _plain(name: str) -> str:
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", name.strip().lower())


@dataclass(frozen=True)
class Layout:
    """The roles of one kind of table."""

    usual: Mapping[str, str]
    required: Sequence[str]
    named: Mapping[str, str] = field(default_factory=dict)  # by the user; "" leaves a role unfilled
    fix: str = "Name it with --columns {role}=COLUMN, or add a header row."

    def naming(self, columns: Mapping[str, str]) -> "Layout":
        """This layout with the user's --columns, where a role may go by any of its usual names."""
        roles = {_plain(name): role for role, names in self.usual.items() for name in names.split()}
        roles |= {_plain(role): role for role in self.usual}
        named = {}
        for role, column in columns.items():
            if _plain(role) not in roles and _plain(column) in roles:
                role, column = column, role
            if _plain(role) not in roles:
                raise InputError(f"--columns has no role {role!r}. The roles are {', '.join(self.usual)}.")
            named[roles[_plain(role)]] = column
        return replace(self, named=named)

    def find(self, names: Sequence[str]) -> dict[str, str]:
        """The column of each role that has one."""
        by_plain = {_plain(name): name for name in reversed(names) if _plain(name)}
        found = {
            role: column if column in names else by_plain[_plain(column)]
            for role, column in self.named.items()
            if column and (column in names or _plain(column) in by_plain)
        }
        free = {plain: name for plain, name in by_plain.items() if name not in found.values()}
        for role, usual in self.usual.items():
            matches = [free[plain] for plain in map(_plain, usual.split()) if plain in free]
            if matches and role not in self.named:
                found[role] = matches[0]
        return found

    def missing(self, names: Sequence[str]) -> list[str]:
        """The roles that must have a column and have none."""
        wanted = [*self.required, *(role for role, column in self.named.items() if column)]
        found = self.find(names)
        return [role for role in wanted if role not in found]

    def choose(self, path: Path, names: Sequence[str]) -> dict[str, str]:
        """Like `find`, but a missing or doubled column is an error."""
        for role in self.missing(names):
            sought = f"column {self.named[role]!r}" if self.named.get(role) else f"{role} column"
            listed = ", ".join(repr(name[:40]) for name in names[:30] if name)
            raise InputError(f"{path} has no {sought} among {listed}. {self.fix.format(role=role)}")
        found = self.find(names)
        for name in found.values():
            if names.count(name) > 1:
                raise InputError(f"{path} has two columns named {name!r}. Rename or remove one.")
        return found

    def header(self, rows: Sequence[Sequence[str]]) -> int:
        """Which of a table's first rows names its columns; a title or notes may stand above it."""
        enough = [index for index, row in enumerate(rows) if len(row) >= len(self.required)]
        complete = [index for index in enough if not self.missing(rows[index])]
        return max(
            complete or range(len(rows)),
            key=lambda index: (len(self.find(rows[index])), sum(map(bool, rows[index]))),
        )


REVIEWS = Layout(
    {
        "user": _USER,
        "item": f"{_ITEM} {_TITLE}",
        "rating": "rating overall stars star_rating review_rating review_score score overall_rating",
        "time": _TIME,
        "position": "position sequence step",
        "text": "review_text review_body text body review review_content content comment comments "
        "review_comment feedback",
        "headline": "summary review_headline headline review_title review_summary title",
        "title": _TITLE,
        "categories": _CATEGORIES,
        "review_id": "review_id",
    },
    required=("user", "item"),
)
TEXTS = replace(REVIEWS, required=("text",))
ITEMS = Layout(
    {"item": f"{_ITEM} id", "title": f"title {_TITLE} name", "categories": _CATEGORIES},
    required=("item",),
    fix="Name that column item_id.",
)
OPINIONS = Layout(
    {
        "review_id": "review_id",
        "user": _USER,
        "item": _ITEM,
        "time": _TIME,
        "attribute": "attribute feature category aspect",
        "opinion": "opinion opinion_words opinion_term",
        "aspect": "aspect aspect_term target",
        "polarity": "polarity sentiment",
    },
    required=("attribute", "opinion"),
    fix="Name that column {role}.",
)
