PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-llm

install: .venv/installed

.venv/installed: setup.py constraints.txt
	$(PYTHON) -m venv .venv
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

test-llm: install
	$(BIN)/python tests/llm/real_server/run.py
