"""A tagger on disk: one safetensors file that names the encoder it fits."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from dataset_prep.errors import InputError
from dataset_prep.files import whole_file
from dataset_prep.opinions.encoder import DEFAULT_REVISION, Encoder
from dataset_prep.opinions.options import DEFAULT_ENCODER, Quality
from dataset_prep.opinions.tagger import Tagger


class About(BaseModel):
    format_version: Literal[1] = 1
    quality: Quality
    encoder: str = DEFAULT_ENCODER
    revision: str = DEFAULT_REVISION
    attributes: list[str] = []  # those that it has learned from labels


def shipped(quality: Quality) -> Path:
    return Path(__file__).with_name("taggers") / f"{quality}.safetensors"


def save_tagger(tagger: Tagger, about: About, path: Path) -> None:
    tensors = {name: tensor.cpu().half() for name, tensor in tagger.state_dict().items()}
    with whole_file(path) as file:
        file.write(save(tensors, {"about": about.model_dump_json()}))


def read_about(path: Path) -> About:
    try:
        with safe_open(path, "pt") as file:
            return About.model_validate_json((file.metadata() or {}).get("about", ""))
    except (OSError, ValueError, SafetensorError) as error:
        problem = "is not a tagger that this version can read" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}. `recbole-fine learn` makes the file for --learned.") from error


def load_tagger(path: Path, encoder: Encoder) -> Tagger:
    """The tagger at `path`, ready to tag and no longer to train."""
    about = read_about(path)
    tagger = Tagger(encoder, about.quality, len(about.attributes))
    tagger.load_state_dict(load_file(path))
    tagger.eval().requires_grad_(False).to(encoder.device)
    if tagger.context:
        tagger.context.merge()
    return tagger.to(encoder.dtype)
