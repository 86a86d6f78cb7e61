PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install train test lint lint-python

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@

train: install
	$(BIN)/ytrain train $(ARGS)

test: install
	$(BIN)/pytest -n 2 $(ARGS)

lint: lint-python

# mypy needs the folders laid out as they are installed, so it checks a tree of links.
lint-python: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/types && mkdir -p build/types/ytrain
	ln -s "$(CURDIR)"/ytrain/* $(foreach d,conf eval export play selfplay,"$(CURDIR)/$d") build/types/ytrain/
	cd build/types && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache ytrain ../../benchmarks
