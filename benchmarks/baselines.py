"""Our ItemKNN and ALS beside RecBole's and implicit's: python benchmarks/baselines.py PREPARED_FOLDER"""

import sys
import time
from types import SimpleNamespace

from implicit.cpu.als import AlternatingLeastSquares
from measure import Pair, apart, peak, show
from recbole.model.general_recommender.itemknn import ItemKNN as StockItemKNN
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from recbole_fine import properties
from recbole_fine.models.als import ALS
from recbole_fine.models.itemknn import ItemKNN
from recbole_fine.reviews import Reviews

PEERS = {"ItemKNN": "RecBole's ItemKNN", "ALS": "implicit's ALS"}
FIELDS = {"USER_ID_FIELD": "user", "ITEM_ID_FIELD": "item", "NEG_PREFIX": "neg_", "device": "cpu", "seed": 0}


def fit(name: str, folder):
    """Seconds until the model can score any user, the process's peak GB, and any item weights."""
    reviews = Reviews.load(folder)
    matrix, sizes = csr_matrix(reviews.matrix()), {"user": reviews.n_users, "item": reviews.n_items}
    dataset = SimpleNamespace(reviews=reviews, num=sizes.get, inter_matrix=lambda form: matrix)
    config = FIELDS | properties.read("models/ItemKNN" if "KNN" in name else "models/ALS")
    start, weights = time.perf_counter(), None
    if name == "RecBole's ItemKNN":
        weights = StockItemKNN(config, dataset).w
    elif name == "ItemKNN":
        weights = ItemKNN(config, dataset).matrix("weights")
    elif name == "implicit's ALS":
        with threadpool_limits(1, "blas"):
            solver = AlternatingLeastSquares(**ALS(config, dataset).settings)
            solver.fit(
                csr_matrix((matrix.data, matrix.indices, matrix.indptr), matrix.shape), show_progress=False
            )
    else:
        ALS(config, dataset).before_training()
    return time.perf_counter() - start, peak(), weights


def pairs(folder, fit=fit):
    for name, peer in PEERS.items():
        yield Pair(f"Fit {name}", fit(name, folder)[0], peer, fit(peer, folder)[0])


if __name__ == "__main__":
    weights = {}

    def fit_apart(name, folder):
        _, most, weights[name] = found = apart(fit, name, folder)
        print(f"{name}: {most:.2f} GB at peak")
        return found

    show(pairs(sys.argv[1], fit_apart))
    ours, theirs = weights["ItemKNN"], weights[PEERS["ItemKNN"]]
    print(f"ItemKNN weights that differ: {(ours != theirs).nnz} of {theirs.nnz}")
