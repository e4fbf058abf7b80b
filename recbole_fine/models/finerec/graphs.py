"""The graphs of the training reviews, and what is left of them when a batch's targets are hidden."""

from typing import NamedTuple

import numpy as np
import polars as pl
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from recbole_fine.models.finerec.neighbours import strongest_neighbours
from recbole_fine.models.finerec.nodes import Nodes
from recbole_fine.models.finerec.sparse import Adjacency, Edges, PairIndex, constant
from recbole_fine.reviews import Reviews

OPINION_WIDTH = 32  # principal directions of the opinion vectors that reach the learned map
_WORDS_A_CHUNK = 16_384  # the vectors of millions of reviews would take gigabytes as float32


class Visible(NamedTuple):
    """False for what would give one of a batch's targets away."""

    links: Tensor  # by edge of InteractionGraph.items_of
    links_by_item: Tensor  # the same, by edge of InteractionGraph.users_of
    item_pairs: Tensor  # by edge of InteractionGraph.similar_items


class InteractionGraph(nn.Module):
    """The global user-item graph of section 4.4. A link is a distinct (user, item) pair."""

    def __init__(self, reviews: Reviews, max_neighbours: int) -> None:
        super().__init__()
        n_users, n_items = reviews.n_users, reviews.n_items
        keys, self.link_of_review = np.unique(
            reviews.user.astype(np.int64) * n_items + reviews.item, return_inverse=True
        )
        links = csr_array((np.ones(len(keys), np.int32), np.divmod(keys, n_items)), (n_users, n_items))
        user, item = map(torch.from_numpy, np.divmod(keys, n_items))
        self.links = PairIndex(user, item, n_items)
        self.items_of = Edges(user, item, (n_users, n_items))
        by_item = self.items_of.by_column
        self.links_by_item = PairIndex(item[by_item], user[by_item], n_users)
        self.users_of = Edges(item[by_item], user[by_item], (n_items, n_users))

        node, neighbour, fragile = strongest_neighbours(links, max_neighbours)
        self.similar_users = Adjacency(node, neighbour, n_users)
        self.is_fragile_user_pair = constant(fragile)
        node, neighbour, fragile = strongest_neighbours(csr_array(links.T), max_neighbours)
        self.similar_items = Edges(node, neighbour, (n_items, n_items))
        self.fragile_item_pairs = PairIndex(node[fragile], neighbour[fragile], n_items)
        self.fragile_item_edges = constant(fragile.nonzero()[:, 0])

    def everything(self) -> Visible:
        graphs = self.items_of, self.users_of, self.similar_items
        return Visible(*(torch.ones_like(edges.row, dtype=torch.bool) for edges in graphs))

    def without(self, users: Tensor, targets: Tensor) -> Visible:
        """Hides each user's link to the target, and the item pairs that would go with that link."""
        links, _, item_pairs = self.everything()
        link, found = self.links.find(users, targets)
        links[link[found]] = False

        example, own = self.items_of.of(users[found])
        target, other = targets[found][example], self.items_of.column[own]
        pair, found = self.fragile_item_pairs.find(torch.cat([target, other]), torch.cat([other, target]))
        item_pairs[self.fragile_item_edges[pair[found]]] = False
        return Visible(links, links.index_select(0, self.items_of.by_column), item_pairs)

    def peers(self, users: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """(position in `users`, similar user), without those who are only similar through the target."""
        example, edge = self.similar_users.of(users)
        peer = self.similar_users.column[edge]
        _, has_target = self.links_by_item.find(targets[example], peer)
        kept = ~(has_target & self.is_fragile_user_pair[edge])
        return example[kept], peer[kept]


class OpinionSide(nn.Module):
    """The opinion edges of all attributes, as the users or as the items see them."""

    def __init__(
        self, node: Tensor, other: Tensor, opinion: Tensor, link: Tensor, sizes: tuple[int, int, int]
    ) -> None:
        super().__init__()
        n_nodes, n_others, n_opinions = sizes
        order = (node * n_others + other).argsort()
        self.neighbours = Edges(node[order], other[order], (n_nodes, n_others))
        self.opinions = Edges(node[order], opinion[order], (n_nodes, n_opinions))
        self.link = constant(link[order])


class OpinionGraphs(nn.Module):
    """The attribute-specific user-opinion-item graphs of section 4.3.1, or one graph of whole reviews.

    A node is a user or an item under one attribute, so the N graphs form one sparse matrix.
    """

    def __init__(self, reviews: Reviews, graph: InteractionGraph, n_graphs: int, whole_reviews: bool) -> None:
        super().__init__()
        said = reviews.opinions.drop_nulls("attribute")
        attributes = reviews.attribute_vectors
        review, attribute = said["review"].to_numpy(), said["attribute"].to_numpy()
        keys = graph.link_of_review[review] * n_graphs + (0 if whole_reviews else attribute)
        edges = np.unique(graph.link_of_review if whole_reviews and len(said) else keys)
        if whole_reviews and len(attributes):
            attributes = attributes.mean(0, keepdims=True)
        self.attribute_vectors = constant(np.pad(attributes, [(0, n_graphs - len(attributes)), (0, 0)]))

        link, block = map(torch.from_numpy, np.divmod(edges, n_graphs))
        user, item = (ends[link] * n_graphs + block for ends in (graph.items_of.row, graph.items_of.column))
        self.users = Nodes(user, reviews.n_users * n_graphs, n_graphs)
        self.items = Nodes(item, reviews.n_items * n_graphs, n_graphs)
        user, item = self.users.position[user], self.items.position[item]
        vectors, opinion = _edge_vectors(reviews, said["opinion"], np.searchsorted(edges, keys), len(edges))
        self.opinion_vectors = constant(vectors)
        n_users, n_items = len(self.users.rows), len(self.items.rows)
        self.of_users = OpinionSide(user, item, opinion, link, (n_users, n_items, len(vectors)))
        self.of_items = OpinionSide(item, user, opinion, link, (n_items, n_users, len(vectors)))
        self.n_edges = len(edges)


def _edge_vectors(
    reviews: Reviews, words: pl.Series, edge: np.ndarray, n_edges: int
) -> tuple[np.ndarray, Tensor]:
    """The mean vector of each distinct set of opinions, on their principal axes, and each edge's set."""
    words = words.fill_null("")
    word = words.rank("dense").to_numpy().astype(np.int64) - 1
    vectors = reviews.opinion_vectors(words.unique().sort())
    cuts = range(_WORDS_A_CHUNK, len(vectors), _WORDS_A_CHUNK)
    chunks, roots = np.split(vectors, cuts), np.split(np.sqrt(np.bincount(word), dtype=np.float32), cuts)
    # Not centred, so that words without a vector stay at zero.
    weighted = (chunk * root[:, None] for chunk, root in zip(chunks, roots, strict=True))
    moments = np.sum([part.T @ part for part in weighted], axis=0, dtype=np.float64)
    axes = np.linalg.eigh(moments).eigenvectors[:, ::-1][:, :OPINION_WIDTH]
    # An axis has no natural sign, and a saved model must meet the same one on another machine.
    axes = (axes * np.sign((axes**3).sum(0))).astype(np.float32)
    projected = np.concatenate([chunk @ axes for chunk in chunks])
    means = csr_array((1 / np.bincount(edge)[edge], (edge, word)), (n_edges, len(vectors)))
    fingerprints = means @ np.random.default_rng(0).random(len(vectors))
    _, first, which = np.unique(fingerprints, return_index=True, return_inverse=True)
    return (means[first] @ projected).astype(np.float32), torch.from_numpy(which)
