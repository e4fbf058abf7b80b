"""Equations 1 to 11 of FineRec (Zhang et al., SIGIR 2024). docs/finerec.md lists the departures.

Shapes: U users, I items, N attributes, d numbers an attribute, D = N d, E opinion edges, and a batch of B
histories, each padded on the right with item 0 to length L. A row of a [U, D] or [I, D] table holds its
N vectors side by side, so the concatenation of equations 5 and 6 is the layout itself.
A node is a user or an item under one attribute.
"""

from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, linear

from recbole_fine.models.finerec.graphs import InteractionGraph, OpinionGraphs, OpinionSide, Visible
from recbole_fine.models.finerec.options import FineRecOptions, Weighting
from recbole_fine.models.finerec.sparse import Edges, history_mean, own_and_mean
from recbole_fine.models.loss import product_dtype, softmax_loss
from recbole_fine.reviews import Reviews


class Tables(NamedTuple):
    """All that a request needs. Equation 7 is users[user] + the mean of `in_history` over the history."""

    users: Tensor  # [U, D]
    in_history: Tensor  # [I, D]
    items: Tensor  # [I, D], equation 8


def edge_weights(edges: Edges, own: Tensor, keys: Tensor, visible: Tensor, how: Weighting) -> Tensor:
    """Equations 2 and 4: alpha or beta [E], where `keys` is attribute + neighbour. A hidden edge gets 0."""
    if how == "sum":
        return visible
    if how == "degree":
        return edges.symmetric_shares(visible)
    cosines = edges.cosines(own, keys)
    return edges.shares(visible * (cosines.exp() if how == "softmax" else cosines))


def opinion_convolution(side: OpinionSide, weights: Tensor, other: Tensor, opinions: Tensor | None) -> Tensor:
    """The sums of equations 1 and 3, [nodes, d]: weight * (neighbour + opinion) over each node's edges."""
    messages = side.neighbours.sum(weights, other)
    return messages if opinions is None else messages + side.opinions.sum(weights, opinions)


def recent_items(history: Tensor, count: int) -> Tensor:
    """The items of equation 9, [B, L]: each history's last `count`, with 0 in place of the others."""
    return history * ((history > 0).flip(1).cumsum(1).flip(1) <= count)


class Network(nn.Module):
    def __init__(self, reviews: Reviews, options: FineRecOptions) -> None:
        super().__init__()
        self.options = options
        self.n_blocks = max(len(reviews.attributes), options.min_blocks)
        width = self.n_blocks * options.attribute_size
        n_graphs = 1 if options.whole_reviews else self.n_blocks
        self.graph = InteractionGraph(reviews, options.max_neighbours)
        self.opinion_graphs = graphs = OpinionGraphs(reviews, self.graph, n_graphs, options.whole_reviews)

        self.user_embedding = _normal(0.06, reviews.n_users, width)
        self.item_embedding = _normal(0.06, reviews.n_items, width)
        # Users without reviews, the padding user among them, never train, so must not start as noise.
        self.user_embedding.data[self.graph.items_of.starts.diff() == 0] = 0
        self.attribute_map = _normal(0.05, graphs.attribute_vectors.shape[1], width // n_graphs)
        self.opinion_map = _normal(0.05, graphs.opinion_vectors.shape[1], width // n_graphs)
        if options.fusion == "mlp":
            self.user_mlp, self.item_mlp = _mlp(width), _mlp(width)
        else:
            self.w1, self.w2, self.w3, self.w4 = (_normal(0.5 * width**-0.5, width, width) for _ in range(4))

    def convolve(self, visible: Visible) -> tuple[Tensor, Tensor]:
        """Equations 1 to 6: u-hat [U, D] and x-hat [I, D]."""
        graphs = self.opinion_graphs
        if not graphs.n_edges:
            return self.user_embedding, self.item_embedding
        attributes = graphs.attribute_vectors @ self.attribute_map
        opinions = graphs.opinion_vectors @ self.opinion_map if self.options.use_opinions else None
        users, items = graphs.users.take(self.user_embedding), graphs.items.take(self.item_embedding)

        def messages(side: OpinionSide, own: Tensor, other: Tensor, other_attribute: Tensor) -> Tensor:
            shown = visible.links.index_select(0, side.link).to(own.dtype)
            keys = other.addmm(other_attribute, attributes)
            weights = edge_weights(side.neighbours, own, keys, shown, self.options.edge_weights)
            return opinion_convolution(side, weights, other, opinions)

        to_users = messages(graphs.of_users, users, items, graphs.items.block)
        to_items = messages(graphs.of_items, items, users, graphs.users.block)
        return (
            graphs.users.add_to(self.user_embedding, to_users),  # equation 1
            graphs.items.add_to(self.item_embedding, to_items),  # equation 3
        )

    def fuse_user(self, own: Tensor, peer_mean: Tensor) -> Tensor:
        """Equation 7, less the term that comes from the history."""
        if self.options.fusion == "mlp":
            return cast(Tensor, self.user_mlp(own))
        return own + linear(peer_mean, self.w2)

    def fuse_history(self, items: Tensor) -> Tensor:
        """That term of equation 7."""
        return torch.zeros_like(items) if self.options.fusion == "mlp" else linear(items, self.w1)

    def fuse_items(self, users: Tensor, items: Tensor, visible: Visible) -> Tensor:
        """Equation 8."""
        if self.options.fusion == "mlp":
            return cast(Tensor, self.item_mlp(items))
        user_mean = self.graph.users_of.mean(visible.links_by_item, users)
        item_mean = self.graph.similar_items.mean(visible.item_pairs, items)
        return items.addmm(user_mean, self.w3.T).addmm(item_mean, self.w4.T)

    def forward(self) -> Tables:
        """Equations 1 to 8 for every user and item, with nothing hidden."""
        visible = self.graph.everything()
        users, items = self.convolve(visible)
        peer_mean = self.graph.similar_users.mean_of_all(users)
        return Tables(
            self.fuse_user(users, peer_mean), self.fuse_history(items), self.fuse_items(users, items, visible)
        )

    def query(self, user: Tensor, history: Tensor, items: Tensor) -> Tensor:
        """Equation 9, and the left factor of equation 10: u + u-bar [B, D]."""
        return user + history_mean(items, recent_items(history, self.options.recent_items))

    def loss(self, user: Tensor, history: Tensor, target: Tensor) -> Tensor:
        """Equation 11, as a softmax. Equation 7 is only computed for the batch's users."""
        options = self.options
        hidden = target if options.hide_targets else torch.zeros_like(target)
        visible = self.graph.without(user, hidden)
        users, items = self.convolve(visible)
        dtype = product_dtype(items, options.mixed_precision and self.training)
        fast = dtype == torch.bfloat16
        with torch.autocast("cpu", torch.bfloat16, enabled=fast):
            fused_items = self.fuse_items(users.to(dtype), items.to(dtype), visible)

        fused_user = self.fuse_user(*own_and_mean(users, user, *self.graph.peers(user, hidden)))
        query = self.query(fused_user + self.fuse_history(history_mean(items, history)), history, fused_items)
        query = dropout(query, options.dropout_prob, self.training)
        return softmax_loss(query, fused_items, target, mixed_precision=fast)


def _normal(deviation: float, *shape: int) -> nn.Parameter:
    return nn.Parameter(deviation * torch.randn(shape))


def _mlp(width: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, width))
