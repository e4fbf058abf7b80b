"""Our ItemKNN and ALS beside RecBole's and implicit's: python benchmarks/baselines.py PREPARED_FOLDER"""

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from types import SimpleNamespace

from implicit.cpu.als import AlternatingLeastSquares
from recbole.model.general_recommender.itemknn import ItemKNN as StockItemKNN
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from recbole_fine import properties
from recbole_fine.models.als import ALS
from recbole_fine.models.itemknn import ItemKNN
from recbole_fine.reviews import Reviews

FIELDS = {"USER_ID_FIELD": "user", "ITEM_ID_FIELD": "item", "NEG_PREFIX": "neg_", "device": "cpu", "seed": 0}


def fit(name: str, folder: str):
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
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, weights


if __name__ == "__main__":
    found = []
    for name in ["RecBole's ItemKNN", "ItemKNN", "implicit's ALS", "ALS"]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:  # a peak of its own
            seconds, peak, weights = process.submit(fit, name, sys.argv[1]).result()
        print(f"{name}: {seconds:.2f} s, {peak:.2f} GB at peak", flush=True)
        found.append(weights)
    print(f"ItemKNN weights that differ: {(found[0] != found[1]).nnz} of {found[0].nnz}")
