PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed

.PHONY: demo test lint install clean

demo: install
	@mkdir -p build
	$(BIN)/offermatch train examples/catalog.csv --matches examples/matches.csv --out build/model
	$(BIN)/offermatch match build/model examples/offers.csv --out build/result.csv
	@echo
	@$(BIN)/python examples/show.py build/result.csv

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

install: $(INSTALLED)

$(INSTALLED): setup.cfg constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("offermatch needs Python 3.11 or later. Name one: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --disable-pip-version-check -c constraints.txt -e '.[dev]'
	@touch $@

clean:
	rm -rf build dist .hypothesis .mypy_cache .pytest_cache .ruff_cache
