PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed
# Only the tests need the browser. It is asked for from the start, so that it installs while pip runs.
WITH_SYSTEM_PACKAGES := PYTHON='$(PYTHON)' scripts/system-packages $(if $(filter test,$(MAKECMDGOALS)),--browser)

# Python compiles the few modules that are used when it first imports them, which is quicker than pip compiling all.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint install clean

demo: install
	@rm -rf build/model && mkdir -p build
	$(BIN)/offermatch train examples/catalog.csv --matches examples/matches.csv --out build/model
	$(BIN)/offermatch match build/model examples/offers.csv --out build/result.csv
	@echo
	@$(BIN)/python examples/show.py build/result.csv
	@echo
	$(BIN)/offermatch feed build/model examples/feed-week-1.csv --date 2026-03-02 --out build/week-1.csv
	$(BIN)/offermatch feed build/model examples/feed-week-2.csv --date 2026-03-09 --out build/week-2.csv
	$(BIN)/offermatch prices build/model --out build/prices.csv --report build/prices.html
	@echo "Open build/prices.html in a browser."

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	@# import-linter cannot follow the editable install, so symlinks give it the installed layout.
	@rm -rf build/layers && mkdir -p build/layers/offermatch && touch build/layers/offermatch/_native.py
	@ln -s $(abspath $(wildcard matcher/*) training tokenizer) build/layers/offermatch
	PYTHONPATH=build/layers $(BIN)/lint-imports --no-cache --no-logo

install: $(INSTALLED)
	@$(WITH_SYSTEM_PACKAGES) $(BIN)/python setup.py --quiet build_ext --inplace

$(INSTALLED): setup.cfg setup.py constraints.txt
	@$(WITH_SYSTEM_PACKAGES) sh -ec '\
		echo "Installing offermatch and the Python packages of constraints.txt into $(VENV)"; \
		test -n "$$HNSWLIB_NO_NATIVE" || echo "hnswlib is built for this processor. To copy $(VENV) elsewhere, set HNSWLIB_NO_NATIVE=1."; \
		test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV); \
		$(BIN)/pip install --disable-pip-version-check --no-compile -c constraints.txt -e ".[dev]"'
	@touch $@

clean:
	rm -rf build dist .hypothesis .mypy_cache .pytest_cache .ruff_cache
