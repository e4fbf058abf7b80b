"""Fetch Amazon's 2014 review files, once."""

import gzip
import logging
import os
import zlib
from pathlib import Path
from urllib.parse import urlsplit

import requests
import urllib3
from tqdm import tqdm

from dataset_prep.errors import InputError
from dataset_prep.files import only_writer, whole_file

logger = logging.getLogger(__name__)

ADDRESS = "https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/"
MIRROR_VARIABLE = "RECBOLE_FINE_MIRROR"
_SECONDS_TO_CONNECT, _SECONDS_OF_SILENCE = 4, 15
_CHUNK = 1 << 20


def download_reviews(reviews: str, items: str, folder: Path) -> Path:
    """Put both files in `folder`, and return the first. Without the second, items have no titles."""
    if problem := _fetch(reviews, folder):
        raise InputError(
            f"Could not download {reviews}: {problem}. Get it from {ADDRESS}{reviews} and give it as "
            f"--source=FILE, or set {MIRROR_VARIABLE} to a server that has it."
        )
    if problem := _fetch(items, folder):
        logger.warning(
            "Could not download %s: %s. Items have no titles unless --items gives them.", items, problem
        )
    return folder / reviews


def _fetch(name: str, folder: Path) -> str | None:
    """What went wrong, if anything."""
    path = folder / name
    base = os.environ.get(MIRROR_VARIABLE) or ADDRESS
    server = urlsplit(base).hostname  # a mirror's address may hold a password
    with only_writer(path):
        if path.is_file():
            return None
        logger.info("Downloading %s from %s", name, server)
        try:
            _save(f"{base.rstrip('/')}/{name}", path)
        except requests.HTTPError as error:
            return f"{server} answered {error.response.status_code}"
        except requests.RequestException:
            return f"{server} cannot be reached"
        except urllib3.exceptions.HTTPError:
            return f"the connection to {server} broke off"
        except (EOFError, zlib.error, gzip.BadGzipFile):
            return f"{server} sent something other than a whole gzip file"
    return None


def _save(url: str, path: Path) -> None:
    with requests.get(url, stream=True, timeout=(_SECONDS_TO_CONNECT, _SECONDS_OF_SILENCE)) as reply:
        reply.raise_for_status()
        size = reply.raw.length_remaining
        with whole_file(path) as file, tqdm(total=size, unit="B", unit_scale=True, disable=None) as progress:
            for chunk in reply.raw.stream(_CHUNK, decode_content=False):
                progress.update(file.write(chunk))
            file.flush()
            with gzip.open(file.name) as unpacked:  # gzip's own checksum proves the file whole
                if not unpacked.seek(0, os.SEEK_END):
                    raise EOFError
