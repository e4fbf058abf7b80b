"""A FineRec epoch beside a bare cross-entropy step over the same examples, or beside stock SASRec's epoch.

usage: python benchmarks/finerec.py bare|sasrec|memory DATASET_FOLDER
"""

import sys
import tempfile
from itertools import islice
from pathlib import Path

import torch
from measure import Pair, command, floor, seconds, show
from training import BATCH, fair_session, sasrec_epoch, training_on

from recbole_fine.bridge.cpu import fast_products

WARM_UP_BATCHES = 5


def epoch(train_on, batches) -> float:
    train_on(islice(batches, WARM_UP_BATCHES))
    return seconds(train_on, batches)


def bare_epochs(session, model):
    """The last item's vector times all items', at FineRec's width, on batches made beforehand."""
    items = torch.nn.Parameter(0.1 * torch.randn_like(model.network.item_embedding))
    optimizer = torch.optim.Adam([items], fused=True)
    examples = [
        (batch["item_id_list"].gather(1, batch["item_length"][:, None] - 1)[:, 0], batch["item_id"])
        for batch in session.loader
    ]

    def train_on(batches):
        for last, target in batches:
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(items[last] @ items.T, target.to(items.device)).backward()
            optimizer.step()

    plain = epoch(train_on, examples)
    with fast_products():
        return {"a bare step's": plain, "a bare step's with oneDNN": epoch(train_on, examples)}


def pairs(folder: Path, peers=("bare", "sasrec"), sasrec_batches: int = 24):
    session, model = fair_session("FineRec", folder, {"train_batch_size": BATCH})
    job, ours = "FineRec's epoch", epoch(training_on(session, model), session.loader)
    if "bare" in peers:
        yield from (floor(job, ours, *bare) for bare in bare_epochs(session, model).items())
    if "sasrec" in peers:
        yield Pair(job, ours, "stock SASRec's", sasrec_epoch(folder, sasrec_batches))


def memory(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        flags = [f"--dataset={folder.name}", f"--data_path={folder.parent}", f"--output={scratch}/run"]
        print(f"{command('run', '--model=FineRec', '--epochs=2', *flags).peak:.2f} GB at peak")


if __name__ == "__main__":
    task, folder = sys.argv[1], Path(sys.argv[2]).resolve()
    memory(folder) if task == "memory" else show(pairs(folder, [task]))
