PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-install test-llm bench

install: .venv/installed

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Name Python 3.11 or later, as in: make install PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: setup.py constraints.txt | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[tune,serve,cluster,dev]"
	touch $@

demo: install
	$(BIN)/python run_recbole_fine.py --dataset=demo --model=FineRecPlus,FineRec,Cooccurrence,ItemKNN,Pop --age_filter=True

# One thread a worker: the tests' models are tiny, and more threads only wait for each other.
test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses=auto --maxprocesses=4 --dist=loadfile

# Other interpreters to try, as in OTHER_PYTHONS="python3.12 python3.13".
test-install: install
	OTHER_PYTHONS="$(OTHER_PYTHONS)" $(BIN)/pytest --verbose tests/install/check_installs.py

test-llm: install
	$(BIN)/python tests/llm/real_server/run.py

# DATA=reviews.csv takes that file in place of the synthetic shops.
bench: install
	$(BIN)/python benchmarks/everything.py $(DATA)
