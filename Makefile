PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo ui test test-slow lint docs bench bench-tables bench-ray

demo: .venv/local.installed
	$(BIN)/opwright write "Add domain: the part of email after the @, in lower case" \
		--data examples/signups.jsonl --examples examples/domain.examples.yaml \
		--out out/domain.py --no-cache

ui: .venv/local.installed .venv/ui.installed
	mkdir -p out
	$(BIN)/opwright ui out

test: .venv/dev.installed
	$(BIN)/python -m pytest -n 3 -q -m "not slow"

test-slow: .venv/dev.installed
	$(BIN)/python -m pytest -n 2 -q -m slow

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

docs: .venv/dev.installed
	PYTHONPATH=opwright/datagenflow/embedded $(BIN)/python -m tests.docs.generate

bench: .venv/dev.installed
	$(BIN)/python -m benchmarks.startup
	$(BIN)/python -m benchmarks.matching
	$(BIN)/python -m benchmarks.check
	$(BIN)/python -m benchmarks.questions benchmarks/held_out.yaml
	$(BIN)/python -m benchmarks.review
	$(BIN)/python -m benchmarks.ui
	$(BIN)/python -m benchmarks.jobs
	for what in speed scale model; do $(BIN)/python -m benchmarks.apply $$what || exit; done
	$(BIN)/python -m benchmarks.formats

bench-tables: .venv/dev.installed
	$(BIN)/python -m benchmarks.near_duplicates
	$(BIN)/python -m benchmarks.tables

bench-ray: .venv/dev.installed .venv/ray.installed
	.ci/isolated $(BIN)/python -m benchmarks.engines

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 10) and "Opwright needs Python 3.10 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/%.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@
