"""The fast network against the paper's equations, written out one node and one edge at a time."""

from collections import defaultdict

import numpy as np
import pytest
import torch
from torch.nn.functional import cosine_similarity

from recbole_fine import properties
from recbole_fine.models.finerec.equations import Network
from recbole_fine.models.finerec.options import FineRecOptions
from recbole_fine.reviews import Reviews

DEFAULTS = properties.read("models/FineRec")
SMALL = {"attribute_size": 3, "min_blocks": 4, "recent_items": 2, "max_neighbours": 100}
VARIANTS = {
    "default": {},
    "as printed": {"edge_weights": "ratio", "hide_targets": False},
    "ratio": {"edge_weights": "ratio"},
    "no spare block": {"min_blocks": 1},
    **DEFAULTS["ablations"],
}


def mean(vectors, zero):
    return sum(vectors, zero) / max(len(vectors), 1)


class Literal:
    """Takes its weights from the network, and its graphs from the reviews."""

    def __init__(self, network, reviews, hidden=()):
        self.net, self.options, self.reviews = network, network.options, reviews
        self.all_links = set(zip(reviews.user.tolist(), reviews.item.tolist(), strict=True))
        self.hidden = set(hidden)
        self.links = self.all_links - self.hidden
        self.zero = torch.zeros_like(network.item_embedding[0])
        attributes = torch.from_numpy(reviews.attribute_vectors).double()
        attributes = attributes.mean(0, keepdim=True) if self.options.whole_reviews else attributes
        self.attributes = attributes @ network.attribute_map
        self.n_graphs = 1 if self.options.whole_reviews else network.n_blocks
        self.opinions = self.read_opinions()
        self.u_hat = [self.convolve(user, of_user=True) for user in range(reviews.n_users)]
        self.x_hat = [self.convolve(item, of_user=False) for item in range(reviews.n_items)]
        self.x = torch.stack([self.fuse_item(item) for item in range(reviews.n_items)])

    def read_opinions(self):
        reviews, whole = self.reviews, self.options.whole_reviews
        rows = reviews.opinions.drop_nulls("attribute")
        vectors = reviews.opinion_vectors(rows["opinion"]).astype(np.float64)
        axes = np.linalg.svd(vectors).Vh.T
        axes *= np.sign((axes**3).sum(0))
        said = defaultdict(list, {(*link, 0): [] for link in self.all_links if whole})
        for review, n, vector in zip(rows["review"], rows["attribute"], vectors @ axes, strict=True):
            edge = (reviews.user[review], reviews.item[review], 0 if whole else n)
            said[edge].append(torch.from_numpy(vector) @ self.net.opinion_map)
        zero = torch.zeros_like(self.attributes[0])
        return {edge: mean(all_said, zero) for edge, all_said in said.items() if edge[:2] in self.links}

    def convolve(self, node, of_user):
        """Equations 1 to 6."""
        side, tables = (0, 1) if of_user else (1, 0), (self.net.user_embedding, self.net.item_embedding)
        blocks = []
        for n, own in enumerate(tables[side[0]][node].chunk(self.n_graphs)):
            edges = [edge for edge in self.opinions if edge[side[0]] == node and edge[2] == n]
            others = [tables[side[1]][edge[side[1]]].chunk(self.n_graphs)[n] for edge in edges]
            sims = [cosine_similarity(own, self.attributes[n] + other, dim=0) for other in others]
            for edge, other, sim in zip(edges, others, sims, strict=True):
                degree = sum(e[side[1]] == edge[side[1]] and e[2] == n for e in self.opinions)
                weight = {
                    "ratio": sim / sum(sims),
                    "softmax": sim.exp() / sum(s.exp() for s in sims),
                    "sum": 1,
                    "degree": (len(edges) * degree) ** -0.5,
                }[self.options.edge_weights]
                own = own + weight * (other + self.opinions[edge] if self.options.use_opinions else other)
            blocks.append(own)
        return torch.cat(blocks)

    def fuse_item(self, item):
        """Equation 8. A pair of items is hidden when its only shared user's link to either is."""
        if self.options.fusion == "mlp":
            return self.net.item_mlp(self.x_hat[item])
        users = [user for user, other in self.links if other == item]
        shared = defaultdict(list)
        for user, other in self.all_links:
            if other != item and (user, item) in self.all_links:
                shared[other].append({(user, item), (user, other)} <= self.links)
        similar = [other for other, witnesses in shared.items() if witnesses != [False]]
        return (
            self.x_hat[item]
            + mean([self.net.w3 @ self.u_hat[user] for user in users], self.zero)
            + mean([self.net.w4 @ self.x_hat[other] for other in similar], self.zero)
        )

    def fuse_user(self, user, history, target):
        """Equation 7."""
        if self.options.fusion == "mlp":
            return self.net.user_mlp(self.u_hat[user])
        items = {item for other, item in self.all_links if other == user}
        items -= {target} if (user, target) in self.hidden else set()
        peers = {other for other, item in self.all_links if item in items and other != user}
        return (
            self.u_hat[user]
            + mean([self.net.w1 @ self.x_hat[item] for item in history], self.zero)
            + mean([self.net.w2 @ self.u_hat[peer] for peer in peers], self.zero)
        )

    def scores(self, user, history, target=None):
        """Equations 9 and 10."""
        history = [item for item in history if item]
        recent = mean([self.x[item] for item in history[-self.options.recent_items :]], self.zero)
        return self.x @ (self.fuse_user(user, history, target) + recent)

    def loss(self, batch):
        """Equation 11, as a softmax over the real items."""
        examples = zip(*(column.tolist() for column in batch), strict=True)
        return mean([-self.scores(u, h, t)[1:].log_softmax(0)[t - 1] for u, h, t in examples], 0)


@pytest.fixture(scope="module")
def reviews(toy_folder):
    """Few enough for loops. The other users, and some items, are left without any edge."""
    everything = Reviews.load(toy_folder)
    return everything.select(everything.user <= 14)


@pytest.fixture(scope="module")
def batch(reviews):
    ends = np.flatnonzero(np.arange(len(reviews)) > reviews.starts[reviews.user])[::4]
    histories = [torch.tensor(reviews.item[reviews.starts[reviews.user[end]] : end]) for end in ends]
    padded = torch.nn.utils.rnn.pad_sequence(histories, batch_first=True)
    return torch.tensor(reviews.user[ends]), padded, torch.tensor(reviews.item[ends])


def network_for(reviews, **options):
    torch.manual_seed(0)
    network = Network(reviews, FineRecOptions.of(DEFAULTS | SMALL | options)).double().eval()
    for weight in network.parameters():
        weight.data *= 2  # so that every term shows in the loss
    return network


def assert_close(found, expected):
    # The opinion vectors are projected in float32.
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-5)


def gradients(loss, network):
    return torch.autograd.grad(loss, list(network.parameters()), materialize_grads=True)


@pytest.mark.parametrize("options", VARIANTS.values(), ids=VARIANTS)
def test_loss_and_gradients_equal_the_literal_equations(reviews, batch, options):
    network = network_for(reviews, **options)
    hidden = zip(batch[0].tolist(), batch[2].tolist(), strict=True) if network.options.hide_targets else ()
    found, expected = network.loss(*batch), Literal(network, reviews, hidden).loss(batch)
    assert_close(found, expected)
    assert_close(gradients(found, network), gradients(expected, network))


@pytest.mark.parametrize("options", VARIANTS.values(), ids=VARIANTS)
@torch.no_grad()
def test_served_tables_equal_the_literal_equations(reviews, options):
    network = network_for(reviews, **options)
    literal, tables = Literal(network, reviews), network()
    assert_close(tables.items, literal.x)
    for user in range(20):
        found = tables.users[user] + tables.in_history[[3, 5]].mean(0)
        assert_close(found, literal.fuse_user(user, [3, 5], None))


@torch.no_grad()
def test_hiding_a_target_equals_never_having_seen_it(reviews, batch):
    network = network_for(reviews, use_opinions=False)
    for user, history, target in zip(*(column.split(1) for column in batch), strict=True):
        others = reviews.select((reviews.user != user.item()) | (reviews.item != target.item()))
        unaware = network_for(others, use_opinions=False, hide_targets=False)
        unaware.load_state_dict(network.state_dict())
        assert_close(network.loss(user, history, target), unaware.loss(user, history, target))


def test_mixed_precision_stays_near_full_precision(reviews, batch):
    found = []
    for mixed_precision in (True, False):
        network = network_for(reviews, mixed_precision=mixed_precision).float().train()
        found.append(torch.cat([part.flatten() for part in gradients(network.loss(*batch), network)]))
    assert (found[0] - found[1]).norm() < 0.05 * found[1].norm()
