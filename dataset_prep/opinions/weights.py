"""A tagger on disk: one safetensors file that names the encoder it fits."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from dataset_prep.errors import InputError
from dataset_prep.opinions.attributes import Attribute
from dataset_prep.opinions.options import Quality
from dataset_prep.opinions.tagger import Tagger


class About(BaseModel):
    format_version: Literal[1] = 1
    quality: Quality
    encoder: str
    revision: str
    attributes: list[Attribute] = []  # those that `learn` taught it


def shipped(quality: Quality) -> Path:
    return Path(__file__).with_name("taggers") / f"{quality}.safetensors"


def save_tagger(tagger: Tagger, about: About, path: Path) -> None:
    tensors = {name: tensor.cpu().half() for name, tensor in tagger.state_dict().items()}
    path.write_bytes(save(tensors, {"about": about.model_dump_json()}))


def load_tagger(path: Path) -> tuple[Tagger, About]:
    with safe_open(path, "pt") as file:
        about = About.model_validate_json(file.metadata()["about"])
    tensors = load_file(path)
    tagger = Tagger(384, 1152 if about.quality == "best" else 0, len(about.attributes))
    tagger.load_state_dict(tensors)
    return tagger.eval().requires_grad_(False), about
