# Needs Python 3.11 or later. Everything else goes into .tools and .venv, from uv.lock.
PYTHON ?= python3
UV := .tools/bin/uv
SYNC := $(UV) sync --quiet --frozen --inexact --compile-bytecode --python $(PYTHON)
BIN := .venv/bin

.PHONY: demo install dev browser lint pytest test peers bench generate

demo: install
	@$(BIN)/python examples/series.py > demo.csv
	$(BIN)/python examples/through_service.py analyze demo.csv --target load --inputs temperature \
		--horizon 12 --holdout 200 --report demo.html

install: $(UV)
	@echo "Installing lagsift into .venv" >&2
	@$(SYNC) --extra server --no-default-groups

dev: $(UV)
	$(SYNC) --all-extras

# Tests open the page and the reports in Chromium: the one on PATH, Debian's for root, or else Playwright's.
browser: dev
	@command -v chromium >/dev/null \
		|| { [ -w /var/lib/dpkg ] && apt-get update -qq && apt-get install -qq chromium >/dev/null; } \
		|| $(BIN)/playwright install --only-shell chromium

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pytest: browser
	$(BIN)/pytest --numprocesses=2 --dist=loadfile

# Side by side, as the linters would leave a core idle.
test:
	@$(MAKE) --no-print-directory --jobs=2 lint pytest

peers: $(UV)
	$(SYNC) --all-extras --group bench

bench: peers
	$(BIN)/python -m benchmarks

# The contract and the stubs, after any change to a spec or a result.
generate: dev
	$(BIN)/python library/stubs.py
	$(BIN)/python -m lagsift_service.app > openapi/openapi.json

$(UV):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "lagsift needs Python 3.11 or later: make PYTHON=/path/to/python")'
	@$(PYTHON) -m venv .tools
	@.tools/bin/pip install --quiet --quiet uv==0.14.0
