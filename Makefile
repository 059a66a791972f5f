PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint bench

demo: $(READY)
	$(BIN)/phaser run examples/fees.py work examples/fees.csv --output work/clean.csv

test: $(READY)
	$(BIN)/pytest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# JOBS names sections or jobs, and takes options: make bench JOBS="--quick features".
# The peers get an environment of their own: one of them installs a pytest plugin.
bench:
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --editable ".[bench,django,excel,spark]"
	.venv-bench/bin/python benchmarks/run.py $(JOBS)

$(READY): setup.cfg requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "phaser needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt --editable ".[django,excel,spark,vis]"
	touch $@
