import numpy as np
import pytest
import torch
from scipy.sparse import lil_matrix

from recbole_fine.errors import UsageError
from recbole_fine.files import whole
from recbole_fine.storage import load_state, save_state


def test_nested_state_comes_back(tmp_path):
    shared = torch.arange(6.0).reshape(2, 3)
    state = {0: (shared, shared.T), "plain": [None, "tensor", 1.5, True], "sparse": shared.to_sparse()}
    save_state(tmp_path / "state", state | {"array": np.eye(2), "scipy": lil_matrix(np.eye(3))})
    loaded = load_state(tmp_path / "state")
    assert loaded.pop("array").tolist() == np.eye(2).tolist()
    assert loaded["scipy"].format == "lil"
    assert loaded.pop("scipy").toarray().tolist() == np.eye(3).tolist()
    assert loaded["plain"] == state["plain"]
    torch.testing.assert_close([loaded[0], loaded["sparse"]], [state[0], state["sparse"]])


def test_a_damaged_file_is_named(tmp_path):
    save_state(tmp_path / "state", torch.ones(100))
    (tmp_path / "state").write_bytes((tmp_path / "state").read_bytes()[:-8])
    with pytest.raises(UsageError, match="state is missing or damaged"):
        load_state(tmp_path / "state")


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt), whole(tmp_path / "file") as partial:
        partial.write_text("ne")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
