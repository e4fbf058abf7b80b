"""Checks the LLM extractor against llama.cpp's server: python tests/llm/real_server/run.py [PYTEST OPTIONS]

The server and the model are set up on first use, under .llm_test_cache/.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from convert import convert
from huggingface_hub import snapshot_download

HERE = Path(__file__).resolve().parent
CACHE = HERE.parents[2] / ".llm_test_cache"
MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"


def server_program() -> str:
    installed = CACHE / "llama.cpp/bin/llama-server"
    if found := shutil.which("llama-server") or shutil.which(installed):
        return found
    installer = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    if installer is None:
        sys.exit("Put llama.cpp's llama-server on PATH, or install micromamba or conda to have it fetched.")
    where = ["--prefix", str(installed.parents[1]), "--override-channels", "--channel", "conda-forge"]
    subprocess.run([installer, "create", "--yes", "--quiet", *where, "llama.cpp=*=cpu*"], check=True)
    return str(installed)


def model_file() -> Path:
    model = CACHE / f"{MODEL.split('/')[1]}.gguf"
    if not model.exists():
        files = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
        convert(Path(snapshot_download(MODEL, allow_patterns=files)), model)
    return model


if __name__ == "__main__":
    CACHE.mkdir(exist_ok=True)
    environment = os.environ | {"LLAMA_SERVER": server_program(), "LLAMA_MODEL": str(model_file())}
    command = [sys.executable, "-m", "pytest", str(HERE / "check_llama_server.py"), *sys.argv[1:]]
    sys.exit(subprocess.run(command, env=environment).returncode)
