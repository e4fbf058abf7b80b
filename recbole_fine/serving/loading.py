"""A saved model behind the adapter that suits it. FineRecPlus starts without importing RecBole."""

from functools import cache
from pathlib import Path

from recbole_fine.histories import Histories
from recbole_fine.run_folder import ModelCard, RunFolder
from recbole_fine.serving.engine import Engine
from recbole_fine.serving.finerec import FineRecEngine
from recbole_fine.serving.finerecplus import FineRecPlusEngine
from recbole_fine.storage import load_state

WINDOW = 50  # RecBole's MAX_ITEM_LIST_LENGTH, which a card holds only if it was changed


def load_engine(folder: RunFolder, card: ModelCard, place: Path) -> Engine:
    state = load_state(place / "model.safetensors")
    window = int(card.settings.get("MAX_ITEM_LIST_LENGTH", WINDOW))
    if card.name == "FineRecPlus" and card.protocol == "fair":
        return FineRecPlusEngine.of(state["weights"], folder.load_reviews(), window)

    from recbole_fine.bridge import loading

    scorer, reviews = loading.load_model(folder, card, state)
    if card.name == "FineRecPlus":
        return FineRecPlusEngine.of(state["weights"], reviews, window)
    if card.name == "FineRec":
        items = scorer.model.tables().items
        return FineRecEngine(scorer, reviews, window, item_vectors=items, model=scorer.model)
    needs_user = cache(lambda: loading.needs_user(scorer, Histories.of(reviews, reviews.user[:1])))
    return Engine(scorer, reviews, window, needs_user, loading.item_vectors(scorer))
