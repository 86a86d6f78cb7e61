PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
INSTALLED_DEV := .venv/.installed-dev
PAGE := play/static/index.html
NODE_MODULES := play/web/node_modules/.package-lock.json
PAGE_SOURCES := $(shell find play/web -name node_modules -prune -o -type f -print)
# Without npm there is no page, but everything else still works.
PAGE_IF_NPM := $(if $(shell command -v npm),$(PAGE))

.PHONY: install train play test test-quick test-hosts lint lint-python lint-page docs

# Training and playing need only ytrain's own requirements. This adds the tools for its checks.
install: $(INSTALLED_DEV)

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	touch $@

$(INSTALLED_DEV): pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[dev]'
	touch $(INSTALLED) $@

$(NODE_MODULES): play/web/package-lock.json
	cd play/web && npm ci --include=dev --ignore-scripts --no-audit --no-fund

$(PAGE): $(NODE_MODULES) $(PAGE_SOURCES)
	cd play/web && npm run --silent build

train: $(INSTALLED)
	$(BIN)/ytrain train $(ARGS)

play: $(INSTALLED) $(PAGE_IF_NPM)
	$(BIN)/ytrain play $(ARGS)

# Reordered, the files with the fewest tests would come last, and those are the slowest.
test: install $(PAGE_IF_NPM)
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder $(ARGS)

# These tests start no browser and no cluster, and few other processes.
QUICK := analysis/test_review.py boards eval/test_statistics.py options/test_options.py \
	network/test_features.py network/test_learner.py network/test_model_files.py \
	network/test_network.py plugins/test_registries.py records/test_records.py \
	search/test_players.py search/test_tree_searches.py selfplay/test_games.py \
	releases/test_release_1.py test_docs.py

test-quick: install
	$(BIN)/pytest -n 2 --dist loadfile $(addprefix tests/,$(QUICK)) $(ARGS)

# These tests make separate hosts from namespaces. They need Linux and iproute2.
test-hosts: install
	$(BIN)/pytest -rs tests/cluster/test_separate_hosts.py $(ARGS)

lint: lint-python lint-page

lint-python: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

lint-page: $(NODE_MODULES)
	cd play/web && npm run --silent lint

# Any warning fails the build, and a broken link is one.
docs: install
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs . build/docs
	@echo "The manual is in build/docs/index.html."
