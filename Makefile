PYTHON ?= python3
# The releases of anndata that accept pandas 3 require Python 3.12 or later.
NEWEST_PYTHON ?= python3.13
BIN := .venv/bin

.PHONY: demo test lint docs test-versions test-lowest test-newest

# Each run writes a new directory, since probfs never overwrites results.
demo: .venv/.product
	$(BIN)/probfs demo --out "$$(mktemp -d demo-results-XXXXXX)"

test: lint docs
	$(BIN)/pytest -q -n auto

test-versions: test-lowest test-newest

# Every lower bound in setup.cfg, except those of the development tools, becomes an exact version.
test-lowest:
	$(PYTHON) -m venv --clear .venv-lowest
	sed -nE '/^dev =/,/^h5ad =/d; /^bench =/q; s/^ +([a-z0-9-]+)>=/\1==/p' setup.cfg > .venv-lowest/constraints.txt
	.venv-lowest/bin/pip install --quiet --constraint .venv-lowest/constraints.txt --editable ".[all]"
	# Without it, scikit-learn 1.6 cannot import its estimator checks beside anndata.
	SCIPY_ARRAY_API=1 .venv-lowest/bin/pytest -q -n auto

test-newest:
	$(NEWEST_PYTHON) -m venv --clear .venv-newest
	.venv-newest/bin/pip install --quiet --editable ".[all]" "pandas>=3"
	.venv-newest/bin/pytest -q -n auto

lint: .venv/.all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: .venv/.all
	$(BIN)/sphinx-build -q -W --keep-going docs site

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.all: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[all]"
	touch $@
