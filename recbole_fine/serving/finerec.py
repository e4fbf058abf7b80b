"""FineRec's scores, split by earlier item and by attribute."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch

from recbole_fine.corpus import Indexes
from recbole_fine.histories import Histories
from recbole_fine.serving.engine import Engine, Part, by_item

_NO_ATTRIBUTE = "(no attribute)"


@dataclass(frozen=True, eq=False)
class FineRecEngine(Engine):
    model: Any = field(kw_only=True)

    def parts(self, history: Histories, items: Indexes) -> list[list[Part]]:
        earlier, attributes = self.recent(history)["item"], self.reviews.attributes
        given = (torch.as_tensor(indexes, device=self.model.device) for indexes in (earlier, items))
        blocks = self.model.score_parts(int(history.users[0]), *given).double().cpu().numpy()
        # A model of whole reviews has blocks too, but they stand for no attribute.
        named = [] if self.model.options.whole_reviews else attributes
        unnamed = blocks[..., len(named) :].sum(2, keepdims=True)
        amounts, names = np.concatenate([blocks[..., : len(named)], unnamed], 2), [*named, _NO_ATTRIBUTE]
        explained = []
        for user, *rows in amounts:
            split = dict(zip(names, user.tolist(), strict=True))
            parts = [replace(part, phrase="Like {}") for part in by_item(earlier, np.array(rows), names)]
            parts.append(Part("user" if history.users[0] else "rest", sum(split.values()), split=split))
            explained.append([replace(part, by_attribute=True) for part in parts])
        return explained
