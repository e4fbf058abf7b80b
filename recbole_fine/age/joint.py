"""The default method: items' ranges and users' children, each estimated from the other in turn."""

import numpy as np
import polars as pl
from scipy.special import rel_entr
from tqdm import trange

from recbole_fine.age import evidence, ranges
from recbole_fine.age.evidence import Source
from recbole_fine.age.families import NEW_CHILD, Events, Families, cluster
from recbole_fine.age.profiles import CHILDREN, RANGES, Beliefs, Profiles, conform, quoted
from recbole_fine.age.reliability import clearly_better, stray_shares
from recbole_fine.age.scale import BINS, EDGES, FIRST, LAST, SUITS, Floats, Indexes, Mask
from recbole_fine.reviews import Reviews

ROUNDS = 6
MOSTLY = 0.75
# First guesses, by Source, of the share of evidence that is about neither the item nor the user's children.
STRAY_FOR_ITEMS = np.array([0.15, 0.1, 0.15, 0.3, 0.6, 0.5])
STRAY_FOR_USERS = np.array([0.15, 0.05, 0.8])


def profile(reviews: Reviews) -> Profiles:
    mentions, titles = evidence.mentions_in(reviews), evidence.titles_in(reviews)
    if mentions.is_empty() and titles.is_empty():
        return Profiles(RANGES.to_frame(), CHILDREN.to_frame())
    usual = evidence.usual_ages(mentions)
    observed, ages = evidence.about_items(reviews, mentions, usual)
    seen = ranges.Observations(observed["item"].to_numpy(), ages, observed["source"].to_numpy())
    stated = ranges.title_likelihood(titles["low"].to_numpy(), titles["high"].to_numpy())

    def item_ranges(stray: Floats) -> ranges.Ranges:
        return ranges.estimate(seen, stray, titles["item"].to_numpy(), stated, usual, reviews.n_items)

    items = item_ranges(STRAY_FOR_ITEMS)
    table = evidence.about_users(observed, mentions).filter(reviews.dated)
    stray = STRAY_FOR_USERS
    if not table.is_empty():
        events, source = _events(table), table["source"].to_numpy()
        foretold = table["user"].is_duplicated().to_numpy()  # by the user's other events
        silent = np.flatnonzero(source == Source.PURCHASE)
        silent = silent[seen.source[events.profile[silent]] == Source.PURCHASE]

        def learned_strays(families: Families) -> Floats:
            return stray_shares(families.lift[foretold], source[foretold], STRAY_FOR_USERS)

        families = cluster(events, items.own_lifts, stray[source], usual)
        # Unless purchases follow the stated ages, the buyers' ages say nothing of an item.
        rounds = ROUNDS if learned_strays(families)[Source.PURCHASE] < MOSTLY else 0
        for done in trange(rounds + 1, desc="Ages", disable=None, leave=False):
            families = cluster(events, items.own_lifts, learned_strays(families)[source], usual)
            if done == rounds:
                break
            ages[events.profile[silent]] = families.expected_age[silent]
            refined = item_ranges(stray_shares(items.lift, seen.source, STRAY_FOR_ITEMS))
            # Left to run, both estimates can drift from ages to tastes. The stated ages tell when.
            if done and not clearly_better(*(_label_lifts(each, seen) for each in (refined, items))):
                break
            items = refined
        stray = learned_strays(families)

    known = _known_items(items, mentions, titles)
    children = CHILDREN.to_frame() if table.is_empty() else _children(table, families, known)
    beliefs = Beliefs(items.belief @ SUITS, items.lifts, usual, np.array(stray[Source.PURCHASE]))
    buyers = observed.filter(
        pl.col("source") == Source.PURCHASE, pl.col("user").is_in(children["user"].implode())
    )
    return Profiles(_ranges(items.belief, known, mentions, titles, buyers), children, beliefs)


def _label_lifts(items: ranges.Ranges, seen: ranges.Observations) -> Floats:
    return np.concatenate(
        [items.lift[~np.isin(seen.source, [Source.PURCHASE, Source.LONE_PURCHASE])], items.title_lift]
    )


def children_behind(items: Indexes, times: Floats, beliefs: Beliefs, known: Mask) -> pl.DataFrame:
    """The children, as user 0, that a history of purchases points to."""
    if not known[items].any():
        return CHILDREN.to_frame()
    table = pl.DataFrame({"item": items, "profile": items, "time": times}).with_columns(
        user=0, source=Source.PURCHASE.value, age=np.nan, deviation=np.nan, words=pl.lit(None, pl.String)
    )
    families = cluster(_events(table), beliefs.lifts, np.full(len(items), beliefs.stray), beliefs.usual)
    return _children(table, families, known)


def _events(table: pl.DataFrame) -> Events:
    return Events(*(table[name].to_numpy() for name in ("user", "time", "age", "deviation", "profile")))


def _known_items(items: ranges.Ranges, mentions: pl.DataFrame, titles: pl.DataFrame) -> Mask:
    """Those with a stated age, or whose buyers narrow the range down."""
    known: Mask = rel_entr(items.belief, items.prior).sum(axis=1) > 0.15  # nats
    known[pl.concat([mentions["item"].drop_nulls(), titles["item"]]).to_numpy()] = True
    return known


def _children(events: pl.DataFrame, families: Families, known: Mask) -> pl.DataFrame:
    told = pl.col("source") != Source.PURCHASE
    events = events.with_columns(
        slot=families.membership.argmax(axis=1),
        counts=(told | pl.Series(known[events["item"].fill_null(0).to_numpy()]))
        & pl.Series(families.membership.sum(axis=1) > 0.5),
    )
    users = events.group_by("user").agg(pl.col("time").max())
    support = (
        events.filter("counts")
        .group_by("user", "slot")
        .agg(mentions=told.sum(), purchases=(~told).sum(), evidence=quoted(pl.col("words").drop_nulls()))
    )
    time, weight = pl.col("time"), pl.col("weight")
    children = (
        families.children.with_columns(weight=weight / (weight.sum().over("user") + NEW_CHILD))
        .join(support, on=["user", "slot"], maintain_order="left")
        # One purchase for another age is likelier a gift than a further child.
        .filter((pl.col("mentions") > 0) | (pl.col("purchases") >= 2) | (weight == weight.max().over("user")))
        .join(users, on="user", maintain_order="left")
        .with_columns(
            age=time - pl.col("born"), youngest=time - pl.col("latest"), oldest=time - pl.col("earliest")
        )
    )
    return conform(children.with_columns(pace=1.0), CHILDREN)


def _ranges(
    belief: Floats, known: Mask, mentions: pl.DataFrame, titles: pl.DataFrame, buyers: pl.DataFrame
) -> pl.DataFrame:
    def median(ends: Indexes) -> Indexes:
        return np.asarray((belief @ (ends[:, None] <= np.arange(BINS)).astype(np.float32) < 0.5).sum(axis=1))

    table = pl.DataFrame(
        {"item": np.arange(len(belief)), "low": EDGES[median(FIRST)], "high": EDGES[median(LAST) + 1]}
    )
    for part in (
        mentions.group_by("item").agg(mentions=pl.len(), quotes=quoted(pl.col("words"))),
        buyers.group_by("item").agg(buyers=pl.len()),
        titles.select("item", "label", stated=True),
    ):
        table = table.join(part, on="item", how="left", maintain_order="left")
    table = table.filter(known).with_columns(
        pl.col("mentions", "buyers").fill_null(0),
        pl.col("stated").fill_null(False),
        evidence=pl.concat_str("title: " + pl.col("label"), "quotes", separator="; ", ignore_nulls=True),
    )
    return conform(table, RANGES)
