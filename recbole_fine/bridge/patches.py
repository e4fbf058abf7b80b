"""What stock RecBole needs in order to run on today's NumPy, pandas, SciPy and torch.

These are patches, not subclasses, because they must also reach the classes that RecBole picks by itself.
"""

import os
import sys
import warnings
from collections.abc import Callable
from functools import cache, wraps
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
import torch
from recbole.config import Config
from recbole.data.dataset import Dataset
from recbole.evaluator import Collector
from recbole.trainer import Trainer
from recbole.utils import FeatureSource, FeatureType
from scipy.sparse import dok_matrix

from recbole_fine.atomic import read_atomic


@cache
def apply() -> None:
    # NumPy dropped the aliases that Config copies. Of the copies, RecBole reads only np.float.
    Config.compatibility_settings = lambda self: None
    vars(np).setdefault("float", np.float64)
    # pandas 3 ignores chained `fillna(inplace=True)`, and `Series.agg` no longer maps over elements.
    Dataset._load_feat = _load_feat
    Dataset._fill_nan = _fill_nan
    Dataset._remap = _remap
    # It also marks its arrays read-only, which torch remarks on. RecBole never writes to them.
    warnings.filterwarnings("ignore", "The given NumPy array is not writable", module="recbole")
    # SciPy removed the private method with which the graph models fill their adjacency matrices.
    dok_matrix._update = lambda self, entries: self._dict.update(entries)
    # The coverage metrics put counts among the tensors, and the collector calls `.cpu()` on them all.
    Collector.get_data_struct = _get_data_struct
    # Importing any sequential model imports SINE, which leaves torch's slow anomaly detection on for all.
    import_module("recbole.model.sequential_recommender.sine")
    torch.autograd.set_detect_anomaly(False)
    # A stock checkpoint is a pickle, which torch now refuses. Run folders never pass through here.
    Trainer.evaluate = _trusting_checkpoints(Trainer.evaluate)
    Trainer.resume_checkpoint = _trusting_checkpoints(Trainer.resume_checkpoint)


def import_quick_start() -> None:
    """Import `recbole.quick_start` without Ray: the pinned release is broken, and only tuning uses it."""
    if "ray" in sys.modules:
        return
    sys.modules["ray"] = stand_in = ModuleType("ray")
    vars(stand_in)["tune"] = None
    try:
        import_module("recbole.quick_start")
    finally:
        del sys.modules["ray"]


def _load_feat(self: Dataset, filepath: str, source: FeatureSource | str) -> pd.DataFrame | None:
    wanted, unwanted = self._get_load_and_unload_col(source)
    if wanted == set():
        return None
    table = read_atomic(Path(filepath), self.config["field_separator"], self.config["encoding"] or "utf8")
    columns = {}
    for header in table.columns:
        field, _, type_name = header.partition(":")
        if (wanted is not None and field not in wanted) or field in (unwanted or ()):
            continue
        kind, width = FeatureType(type_name), 1
        values: Any = table[header].to_numpy(writable=True)
        if kind.value.endswith("seq"):
            values = _split_sequences(self, field, values, kind)
            width = max(map(len, values), default=0)
        if source != "link":
            self.set_field_property(field, kind, source, width)
            if kind.value.startswith("float"):
                self.field2bucketnum[field] = 2
        columns[field] = pd.Series(values, dtype=np.float64 if kind == FeatureType.FLOAT else object)
    return pd.DataFrame(columns) if columns else None


def _split_sequences(dataset: Dataset, field: str, texts: Any, kind: FeatureType) -> list[Any]:
    separator, limit = dataset.config["seq_separator"], (dataset.config["seq_len"] or {}).get(field)
    dtype = object if kind == FeatureType.TOKEN_SEQ else np.float64
    return [np.array([*filter(None, (text or "").split(separator))][:limit], dtype) for text in texts]


def _fill_nan(self: Dataset) -> None:
    for name in self.feat_name_list:
        table = getattr(self, name)
        for field in table:
            kind = self.field2type[field]
            if kind == FeatureType.TOKEN:
                table[field] = table[field].fillna(0).astype(np.int64)
            elif kind == FeatureType.FLOAT:
                table[field] = table[field].fillna(table[field].mean())
            else:
                empty = np.array([], np.int64 if kind == FeatureType.TOKEN_SEQ else np.float64)
                table[field] = [empty if isinstance(row, float) else row for row in table[field]]


def _remap(self: Dataset, remap_list: list[tuple[pd.DataFrame, str, FeatureType]]) -> None:
    if not remap_list:
        return
    tokens = [
        table[field].to_numpy() if kind == FeatureType.TOKEN else np.concatenate(table[field].to_list())
        for table, field, kind in remap_list
    ]
    codes, distinct = pd.factorize(np.concatenate(tokens))
    id_token = np.array(["[PAD]", *distinct])
    token_id = {token: index for index, token in enumerate(id_token.tolist())}
    for (table, field, kind), ids in zip(remap_list, _split_like(codes + 1, tokens), strict=True):
        self.field2id_token.setdefault(field, id_token)
        self.field2token_id.setdefault(field, token_id)
        table[field] = ids if kind == FeatureType.TOKEN else _split_like(ids, table[field])


def _split_like(flat: Any, pieces: Any) -> list[Any]:
    ends = np.cumsum([len(piece) for piece in pieces]).tolist()
    return [flat[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _get_data_struct(self: Collector) -> Any:
    collected, self.data_struct = self.data_struct, type(self.data_struct)()
    for name, value in list(collected._data_dict.items()):
        if isinstance(value, torch.Tensor):
            collected.set(name, value.cpu())
        else:
            self.data_struct.set(name, value)
    return collected


def _trusting_checkpoints(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def trusting(*args: Any, **kwargs: Any) -> Any:
        with mock.patch.dict(os.environ, TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD="1"):
            return method(*args, **kwargs)

    return trusting
