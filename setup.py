from pathlib import Path

from setuptools import find_packages, setup

EXTRAS = {
    "tune": ["optuna>=4"],
    "serve": ["fastapi>=0.115", "uvicorn>=0.30"],
    "dev": [
        "faiss-cpu",
        "gguf",
        "hypothesis",
        "httpx",
        "mypy",
        "playwright",
        "pytest",
        "pytest-xdist",
        "ruff",
        "types-PyYAML",
    ],
}

setup(
    name="recbole-fine",
    version="0.1.0",
    description="Review-driven recommenders for RecBole: FineRec and age profiling",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.11",
    packages=[*find_packages(include=["dataset_prep*", "recbole_fine*"]), "recbole_fine._properties"],
    package_dir={"recbole_fine._properties": "properties"},
    package_data={"": ["**/*.yaml", "**/*.safetensors", "**/*.html", "**/*.css", "**/*.js", "**/*.txt"]},
    install_requires=[
        "recbole>=1.2.0,<1.3",
        # RecBole 1.2.0 imports these two without requiring them.
        "kmeans-pytorch",
        "psutil",
        "fastexcel>=0.12",
        "filelock>=3.15",
        "gensim>=4.4",
        "httpx2",
        "implicit>=0.7.2",
        "jinja2>=3.1",
        "nltk>=3.9",
        "numpy>=2",
        "openai>=3.77,<4",
        "pandas>=2.2",
        "platformdirs>=4",
        "polars>=2,<3",
        "pooch>=1.8",
        "pydantic>=2.9,<3",
        "pyyaml>=6",
        "safetensors>=0.5",
        "scikit-learn>=1.5",
        "scipy>=1.15",
        "torch>=2.6",
        "tqdm>=4.66",
        "transformers>=5,<6",
    ],
    extras_require=EXTRAS,
    entry_points={"console_scripts": ["recbole-fine = recbole_fine.cli:main"]},
)
