PYTHON ?= python3
BIN := .venv/bin
# Installs into the environment given as the argument. CI puts uv here, which is much quicker.
INSTALL = $(1)/bin/pip install --quiet --disable-pip-version-check
PIP = $(call INSTALL,.venv) --constraint constraints.txt

# The tests run side by side, so numpy's own threads would only get in their way.
export OPENBLAS_NUM_THREADS := 1
# They also start many servers, each of which would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

# Without Node.js these are left out, and the tests that need them are skipped.
NODE_PACKAGES := clients/typescript tests/adapters/node tests/dashboard/node
NODE_MODULES := $(if $(shell command -v npm),$(NODE_PACKAGES:=/node_modules/.package-lock.json))

.PHONY: demo serve test test-thorough test-second-seed check-packages lint format generate \
	benchmarks-quick lock

demo: .venv/has-service
	@$(BIN)/longarm demo

serve: .venv/has-service
	@$(BIN)/longarm serve

test: .venv/has-dev $(NODE_MODULES)
	$(BIN)/pytest --numprocesses 3 --dist loadfile -m "not thorough"
	$(if $(NODE_MODULES),npm --prefix clients/typescript --silent test,@echo "Skipped the TypeScript SDK's tests: they need Node.js 20+.")

test-thorough: .venv/has-dev .venv/litellm/has-router $(NODE_MODULES)
	$(BIN)/pytest --numprocesses 3 --dist loadfile -m thorough

# See tests/support/seeds.py. Which database a test uses does not change its random draws.
test-second-seed: .venv/has-dev
	LONGARM_TEST_SEED=1 $(BIN)/pytest --numprocesses 2 --dist worksteal -m statistical -k "not postgresql"

check-packages: .venv/has-dev
	.ci/check-packages

lint: .venv/has-dev .venv/has-bench $(NODE_MODULES)
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/python -m scripts.generate --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	npm --prefix clients/typescript --silent run lint

format: .venv/has-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# The SDKs' types, from the service's models, and the async clients, from the blocking ones.
generate: .venv/has-dev clients/typescript/node_modules/.package-lock.json
	$(BIN)/python -m scripts.generate

# This only checks that the benchmarks run. The docs give the full commands beside their figures.
benchmarks-quick: .venv/has-dev .venv/has-bench $(NODE_MODULES)
	$(BIN)/python -m benchmarks.papers --quick rates
	$(BIN)/python -m benchmarks.arena.awkward --only late-arm --seeds 1
	$(BIN)/python -m benchmarks.limits --seeds 1 --rounds 200
	$(BIN)/python -m benchmarks.rankings regret --rounds 50 --seeds 1
	$(BIN)/python -m benchmarks.rankings cost --turns 1
	$(BIN)/python -m benchmarks.local.speed --turns 1 --outcomes 300
	$(BIN)/python -m benchmarks.local.outage --seconds 3
	$(BIN)/python -m benchmarks.verdict --runs 1 --only twins --only parts
	$(BIN)/python -m benchmarks.verdict.real_size --quick
	$(BIN)/python -m benchmarks.privacy_samplers --quick
	$(BIN)/python -m benchmarks.private_context --quick
	$(BIN)/python -m benchmarks.load --quick --only subjects
	$(BIN)/python -m benchmarks.stress --quick --only payload
	$(BIN)/python -m benchmarks.upgrade --quick --only sqlite
	$(BIN)/python -m benchmarks.dsjson
	$(BIN)/python -m benchmarks.in_process --decisions 2000
	$(BIN)/python -m benchmarks.late --runs 2 --days 1
	$(BIN)/python -m benchmarks.tables --quick

%/node_modules/.package-lock.json: %/package-lock.json
	npm --prefix $* ci --silent --no-audit --no-fund

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-service: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable .
	@touch $@

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable '.[$*]'
	@touch $@

# Under `make --jobs`, two installs must not write to the environment at once.
.venv/has-bench: | .venv/has-dev

# LiteLLM is large and has pins of its own, so it gets an environment of its own.
LITELLM_VERSION := 1.108.22
.venv/litellm/has-%: Makefile
	$(PYTHON) -m venv .venv/litellm
	$(call INSTALL,.venv/litellm) 'litellm$(if $(filter proxy,$*),[proxy])==$(LITELLM_VERSION)'
	@touch $@

# The exact versions that CI, the container and the targets above install.
lock: | $(BIN)/pip
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header \
		--no-annotate pyproject.toml --output-file constraints.txt
