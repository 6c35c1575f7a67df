PYTHON ?= python3
BIN := .venv/bin
DENO := DENO_NO_UPDATE_CHECK=1 $(BIN)/deno
STATIC := crawler/dashboard/static

# Taken as typed and handed on through the environment, so that a $, & or quote in a URL is text.
override SEEDS := $(value SEEDS)
override STRATEGY := $(value STRATEGY)
override JOB := $(value JOB)
export SEEDS STRATEGY JOB
CHOICES := $${STRATEGY:+-a "strategy=$$STRATEGY"} $${JOB:+-a "job=$$JOB"} $(ARGS)

# The last release, which the benchmarks compare us with.
RELEASED := 0aafafb
OLDEST_SCRAPY := $(shell sed -n 's/.*"scrapy>=\([0-9.]*\),.*/\1/p' pyproject.toml)
SEAM_TESTS := tests/deepweb/test_login.py $(patsubst %,tests/crawls/test_%.py, \
	failures generic library_versions other_spiders scrapys_ways subclasses)

.PHONY: crawl setup validators browser s3 luacheck test test-oldest lint bench peers released pins

crawl: setup
	@if [ -n "$$SEEDS" ]; then exec $(BIN)/scrapy crawl generic -a "seeds=$$SEEDS" $(CHOICES); \
	else exec $(BIN)/scrapy demo --crawl $(CHOICES); fi

setup: .venv/.installed
	@sh scripts/install-redis.sh

validators: build/validators/.installed

browser:
	@sh scripts/install-chromium.sh

s3: setup
	@sh scripts/install-s3.sh

luacheck:
	@sh scripts/install-luacheck.sh

test: setup validators browser s3
	$(BIN)/pytest -n 3 --dist worksteal

# The whole crawls that touch Scrapy's seams, on the oldest Scrapy that pyproject.toml allows.
test-oldest: setup build/oldest-scrapy/.installed
	PYTHONPATH=$(CURDIR)/build/oldest-scrapy $(BIN)/pytest -n 3 --dist worksteal $(SEAM_TESTS)

lint: setup luacheck
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	luacheck --quiet crawler
	$(DENO) lint --quiet $(STATIC)
	$(DENO) fmt --check --quiet $(STATIC)/*.js $(STATIC)/*.css
	$(DENO) check --quiet --no-remote --no-npm $(STATIC)/app.js

bench: setup peers released
	$(BIN)/python -m benchmarks.bench $(ARGS)
	$(BIN)/python -m benchmarks.frontier

peers: build/peers/.installed

released: build/released/$(RELEASED)

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Crawlrank needs Python 3.11 or later: make PYTHON=python3.11 ...")'
	@echo "Installing Crawlrank into .venv ..."
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[test]'
	@touch $@

build/validators/.installed: tests/validators.txt
	@echo "Installing wacz and pywb into $(@D) ..."
	@$(PYTHON) -m venv --clear $(@D)
	@$(@D)/bin/pip install --quiet --no-deps --no-compile --requirement $<
	@touch $@

build/oldest-scrapy/.installed: pyproject.toml
	@rm -rf $(@D)
	@$(BIN)/pip install --quiet --no-deps --target $(@D) 'scrapy==$(OLDEST_SCRAPY)'
	@touch $@

build/peers/.installed: benchmarks/peers.txt
	@echo "Installing Crawlee and crawlberg into $(@D) ..."
	@$(PYTHON) -m venv --clear $(@D)
	@$(@D)/bin/pip install --quiet --requirement $<
	@touch $@

build/released/$(RELEASED):
	@echo "Installing Crawlrank $(RELEASED) into $(@D) ..."
	@$(PYTHON) -m venv --clear $(@D)
	@git archive --prefix=source/ --output=$(@D)/source.tar $(RELEASED)
	@tar -xf $(@D)/source.tar -C $(@D)
	@$(@D)/bin/pip install --quiet --constraint $(@D)/source/constraints.txt $(@D)/source
	@touch $@

# Moves the pins to the newest versions that pyproject.toml allows.
pins:
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/pip install --quiet --editable '.[test]'
	build/pins/bin/pip freeze --exclude-editable > constraints.txt
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/pip install --quiet wacz pywb
	{ grep '^#' tests/validators.txt; build/pins/bin/pip freeze; } > build/validators.txt
	mv build/validators.txt tests/validators.txt
