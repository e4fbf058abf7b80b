import os
import socket
import subprocess
import sys

import numpy as np
import pytest
import torch

from dataset_prep.errors import InputError
from dataset_prep.opinions import encoder
from dataset_prep.opinions.context import Context
from dataset_prep.opinions.options import DEFAULT_ENCODER
from dataset_prep.opinions.pieces import Pieces
from dataset_prep.opinions.vectors import encode
from dataset_prep.opinions.words import split_words

PHRASES = ["delicious", "very tasty", "rude", "", "word " * 1000]


def test_vectors_have_unit_length_and_follow_meaning():
    vectors = encode(PHRASES, DEFAULT_ENCODER)
    assert (vectors.dtype, vectors.shape) == (np.float16, (5, 384))
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=0.01)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3
    assert encode([], DEFAULT_ENCODER).shape == (0, 384)


def test_a_local_folder_on_a_cpu_without_bfloat16_gives_the_same_vectors(tmp_path, monkeypatch):
    expected = encode(PHRASES, DEFAULT_ENCODER)
    monkeypatch.setattr(encoder, "hardware", lambda: (torch.device("cpu"), torch.float32))
    loaded = encoder.Encoder(DEFAULT_ENCODER)
    loaded.model.save_pretrained(tmp_path)
    loaded.tokenizer.save_pretrained(tmp_path)
    assert encode(PHRASES, str(tmp_path)) == pytest.approx(expected, abs=0.01)


def test_training_and_tagging_see_the_same_context(monkeypatch):
    """Training packs sentences behind a mask and applies adapters; tagging sorts them and folds those in."""
    monkeypatch.setattr(encoder, "hardware", lambda: (torch.device("cpu"), torch.float32))
    loaded = encoder.Encoder(DEFAULT_ENCODER)
    words = split_words(["Unbelievably overpriced. No! The soup was cold, and so was our welcome.", "Fine"])
    pieces, context = Pieces(loaded, words.vocabulary), Context(loaded).requires_grad_(False)
    plain = context(words, pieces)
    for up in context.up:
        up.normal_(std=0.02)
    training = context(words, pieces)
    context.eval().merge()
    assert not torch.allclose(training, plain, atol=0.1)
    assert torch.allclose(context(words, pieces), training, atol=1e-3)


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="no encoder"):
        encode(PHRASES, str(tmp_path))


_OFFLINE = """
from dataset_prep.errors import InputError
from dataset_prep.opinions.vectors import encode
from dataset_prep.opinions.options import DEFAULT_ENCODER
print(encode(["good"], DEFAULT_ENCODER).shape)
try:
    encode(["good"], "nobody/not-in-the-cache")
except InputError as error:
    print(error)
"""


def test_without_a_network_a_cached_encoder_works_and_another_fails_at_once():
    encode([], DEFAULT_ENCODER)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        offline = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "no_proxy": "127.0.0.1"}
        run = subprocess.run(
            [sys.executable, "-c", _OFFLINE], env=os.environ | offline, capture_output=True, text=True
        )
    assert "(1, 384)" in run.stdout
    assert "nobody/not-in-the-cache is not on this machine" in run.stdout
    assert "Retrying" not in run.stderr
