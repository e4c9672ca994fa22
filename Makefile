# Every target installs what it needs: Python packages under .venv and .tools, programs from the system's packages.
PYTHON ?= python3
DATA ?= ../shared/data
LABEL_STUDIO ?= 1.13.1
NEWEST ?= 3.14
UV := .tools/uv/bin/uv
BIN := .venv/bin
export PATH := $(PATH):$(CURDIR)/.tools/redis/bin
export OPENBLAS_NUM_THREADS := 1
export OMP_NUM_THREADS := 1
# Many Python images forbid bytecode, and then each of the tests' many processes compiles all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test test-fast test-on test-oldest test-newest lint bench bench-live redis chromium clean

install: .venv/.demo redis

demo: install .tools/label-studio-blank/ready
	@exec $(BIN)/python -m demo $(if $(VOTES),--votes "$(VOTES)")

test: .venv/.test .venv/.demo
	@$(MAKE) --no-print-directory --jobs 3 .tools/label-studio-blank/ready chromium lint .tools/label-studio-ml/ready
	DATA="$(DATA)" $(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder $(ARGS)

# The tests that are not marked slow. None needs Label Studio, a browser, an installation or a public vote set.
test-fast: .venv/.test-fast redis
	$(BIN)/pytest --numprocesses 2 --dist loadfile --fast $(ARGS)

# The live loop on another version of Label Studio: by default the oldest that we support.
test-on: .venv/.test .venv/.demo redis .tools/other-label-studio/$(LABEL_STUDIO)/ready
	$(BIN)/pytest tests/e2e/test_live_loop.py --label-studio=.tools/other-label-studio/$(LABEL_STUDIO)/bin/label-studio $(ARGS)

# The fast tests at both ends of what pyproject.toml allows. NEWEST is a version of Python, or the path of one.
test-oldest: VERSION := 3.11
test-oldest: RESOLUTION := lowest-direct
test-newest: VERSION := $(NEWEST)
test-newest: RESOLUTION := highest
test-oldest test-newest: redis | $(UV)
	$(UV) venv --quiet --clear --python $(VERSION) .tools/$@
	$(UV) pip install --quiet --python .tools/$@ --resolution $(RESOLUTION) --editable ".[test-fast]"
	.tools/$@/bin/pytest $(or $(ARGS),--numprocesses 2 --dist loadfile --fast)

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# It resumes where the last run of this code stopped. ARGS=--afresh starts again.
bench: .venv/.bench redis
	$(BIN)/python -m benchmarks --data "$(DATA)" --out out/benchmarks $(ARGS)

bench-live: .venv/.bench redis .tools/label-studio-blank/ready
	$(BIN)/python -m benchmarks.live

redis:
	@sh scripts/install-program.sh redis

# One after the other, because they may share a package manager.
chromium: redis
	@sh scripts/install-program.sh chromium

clean:
	rm -rf .venv .tools .demo out

$(UV):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "crowdjury needs Python 3.11 or later: run make PYTHON=python3.12")'
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet uv

# .venv/.demo, .venv/.test and the like each stand for an extra of pyproject.toml.
.venv/.%: pyproject.toml | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) .venv
	$(UV) pip install --quiet --python .venv --editable ".[$*]"
	@touch $@

# Label Studio pins hundreds of packages, so it lives apart.
.tools/label-studio/ready: | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) .tools/label-studio
	$(UV) pip install --quiet --python .tools/label-studio label-studio==1.23.2
	@touch $@

# Older versions import pkg_resources, which setuptools has since dropped.
.tools/other-label-studio/%/ready: | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) $(@D)
	$(UV) pip install --quiet --python $(@D) label-studio==$* "setuptools<81"
	@touch $@

.tools/label-studio-blank/ready: .tools/label-studio/ready | .venv/.demo
	@echo "Preparing Label Studio's database. This takes a minute, once."
	$(BIN)/python -m kit.studio

# The published label-studio-ml pins Flask 1, but runs on Flask 3, so it goes in without its pins.
.tools/label-studio-ml/ready: pyproject.toml backend/requirements.txt | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) .tools/label-studio-ml
	$(UV) pip install --quiet --python .tools/label-studio-ml --editable . --requirement backend/requirements.txt
	$(UV) pip install --quiet --python .tools/label-studio-ml --no-deps label-studio-ml==1.0.9
	@touch $@
