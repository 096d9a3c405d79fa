# Each target sets up its own environment in .venv, and needs only Python 3.11 or newer.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test bench

demo: .venv/plain
	@PATH="$(CURDIR)/$(BIN):$$PATH" sh docs/demo.sh

test: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

bench: .venv/bench
	$(BIN)/python -m benchmarks --write

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/plain: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/%: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
