"""Train a shipped tagger: python -m dataset_prep.opinions.taggers.train SPANS fast|best

SPANS is a folder of DMASTE's reviews (see NOTICE.txt) as JSON Lines files, each line
{"text": ..., "triples": [{"aspect": ... or null, "opinion": ..., "polarity": ...}]}.
"""

import argparse
import json
from pathlib import Path

import torch

from dataset_prep.opinions.encoder import Encoder
from dataset_prep.opinions.labels import Review, place
from dataset_prep.opinions.pieces import Pieces
from dataset_prep.opinions.tagger import Tagger
from dataset_prep.opinions.taggers.variations import variations
from dataset_prep.opinions.training import fit
from dataset_prep.opinions.weights import About, save_tagger, shipped
from dataset_prep.opinions.words import split_words

EPOCHS = {"fast": 12, "best": 4}


def train(spans: Path, about: About) -> Tagger:
    lines = [line for file in sorted(spans.glob("*.jsonl")) for line in file.read_bytes().splitlines()]
    reviews = [Review(text=record["text"], pairs=record["triples"]) for record in map(json.loads, lines)]
    reviews += variations(reviews)
    words = split_words([review.text for review in reviews])
    encoder = Encoder(about.encoder, about.revision)
    torch.manual_seed(0)
    tagger = Tagger(encoder, about.quality).to(encoder.device)
    pieces = Pieces(encoder, words.vocabulary)
    fit(tagger, words, pieces, place(reviews, words), EPOCHS[about.quality], aspect_noise=0.2)
    return tagger


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spans", type=Path)
    parser.add_argument("quality", choices=EPOCHS)
    arguments = parser.parse_args()
    wanted = About(quality=arguments.quality)
    save_tagger(train(arguments.spans, wanted), wanted, shipped(wanted.quality))
