# Every target installs what it needs into .tools/ and .venv/. See docs/development.md.
export PATH := $(CURDIR)/.venv/bin:$(CURDIR)/.tools/clients/bin:$(CURDIR)/.tools/base/bin:$(PATH)
# Containers often set this, and each of the tests' many programs would then compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE
# A full path, because make before 4.4 looks for a simple command on the PATH that it started with.
BIN := .venv/bin
PYTHON := $(BIN)/python
# Only the command line chooses a paid model, never a variable that happens to be in the environment.
MODEL :=

.PHONY: help demo up down test lint test-unit test-integration test-e2e test-local-model test-agents test-faults
.PHONY: demo-campaign simulate images push bench generate lock tools
.NOTPARALLEL:

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  make %-18s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

demo: tools ## Run a call from start to end on a local cluster; MODEL=gpt-5 uses a real model
	@$(PYTHON) -m hack.demo $(if $(MODEL),--model '$(MODEL)')

demo-campaign: tools ## Run three calls that build on each other, with skeptics
	@$(PYTHON) -m hack.demo.campaign $(if $(MODEL),--model '$(MODEL)')

up: tools ## Start the local cluster with the chart and the rehearsal model, or redeploy to it
	@$(PYTHON) -m hack.cluster up

down: tools ## Remove the local cluster
	@$(PYTHON) -m hack.cluster down

test: lint test-unit ## Run every check and every tier of tests
	$(PYTHON) -m hack.tiers integration e2e

lint: tools ## Check style, types, the import contract and the generated files
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(PYTHON) -m hack.generate --check

test-unit: tools ## Run the tests that need no server
	$(PYTHON) -m pytest tests/unit

test-integration: tools ## Run the tests that need PostgreSQL or the API server
	$(PYTHON) -m hack.tiers integration

test-e2e: tools ## Run the tests of the installed chart
	$(PYTHON) -m hack.tiers e2e

test-local-model: tools ## Run the cycle against a real, tiny model; downloads llama.cpp and 270 MB of weights
	$(PYTHON) -m hack.local_model

test-agents: tools ## Run the real Codex and Claude Code programs in pods; downloads them from npm
	$(PYTHON) -m hack.tiers agents

test-faults: tools ## Inject faults into a live campaign; SEED=... repeats a run, FAULTS=... sets how many
	$(PYTHON) -m tests.faults $(if $(SEED),--seed '$(SEED)') $(if $(FAULTS),--faults '$(FAULTS)')

simulate: tools ## Plot how credit concentrates in a simulated society
	$(PYTHON) -m hack.simulation

bench: tools ## Measure speed
	$(PYTHON) -m hack.bench

images: tools ## Build the images to publish; REGISTRY=... names them
	$(PYTHON) -m hack.publish build '$(REGISTRY)'

push: tools ## Push them to REGISTRY
	$(PYTHON) -m hack.publish push '$(REGISTRY)'

generate: tools ## Write the files that are generated from the API's models
	$(PYTHON) -m hack.generate

COMPILE := .tools/installers/bin/uv pip compile --quiet --universal --python-version 3.12 --no-header --no-annotate

lock: ## Pin the dependencies of pyproject.toml in requirements/; UPGRADE=1 takes the newest
	@python3 -c 'from hack.toolchain import install_installers; install_installers()'
	$(COMPILE) $(if $(UPGRADE),--upgrade) pyproject.toml --all-extras --group dev -o requirements/dev.txt
	$(COMPILE) pyproject.toml --extra server -c requirements/dev.txt -o requirements/server.txt
	$(COMPILE) --group egress -c requirements/dev.txt -o requirements/egress.txt
	$(COMPILE) $(if $(UPGRADE),--upgrade) requirements/sandbox.in -c requirements/dev.txt -o requirements/sandbox.txt
	$(COMPILE) $(if $(UPGRADE),--upgrade) requirements/converter.in -o requirements/converter.txt
	$(COMPILE) $(if $(UPGRADE),--upgrade) requirements/inspect.in -o requirements/inspect.txt
	$(COMPILE) $(if $(UPGRADE),--upgrade) requirements/litellm.in -o requirements/litellm.txt

tools: ## Install Python, PostgreSQL, kubectl, helm and the Python dependencies
	@python3 -m hack.toolchain
