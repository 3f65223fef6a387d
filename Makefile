VERSION := $(shell cat .python-version)
PYTHON := python$(VERSION)
BIN := .venv/bin
PUMP := sample_data/synthetic_pump

.PHONY: demo test lint docs benchmarks clean

demo: .venv/installed
	@mkdir -p demo
	$(BIN)/wrtest fit $(PUMP)/normal.csv $(PUMP)/bearing.csv -o demo/pump.npz
	$(BIN)/wrtest calibrate threshold demo/pump.npz $(PUMP)/quiet_day.csv --arl 10000 -o demo/pump.npz -q
	$(BIN)/wrtest detect demo/pump.npz $(PUMP)/stream.csv --keep time -o demo/scores.csv -q

test: lint
	$(BIN)/pytest -q -n 2

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Rewrites the --help texts in docs/commands.md.
docs: .venv/installed-dev
	$(BIN)/python -m tests.cli.help_text

benchmarks: .venv/installed-dev
	$(BIN)/python -m benchmarks $(if $(MATERIAL),--material $(MATERIAL))

clean:
	rm -rf demo

version_of = $(1) -c 'import sys; print(*sys.version_info[:2], sep=".")' 2>/dev/null

# A venv of another version, or one whose Python has gone, is made again.
ifneq ($(shell $(call version_of,$(BIN)/python)),$(VERSION))
.PHONY: .venv/pyvenv.cfg
endif

.venv/pyvenv.cfg:
	@test "$$($(call version_of,$(PYTHON)))" = $(VERSION) || { \
	    echo "wrtest needs Python $(VERSION), and '$(PYTHON)' is missing or is another version." \
	        "Install Python $(VERSION), or give its path: make PYTHON=/path/to/python$(VERSION)" >&2; \
	    exit 1; }
	$(PYTHON) -m venv --clear .venv

.venv/installed: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@
