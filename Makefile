PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test test-long lint

# torch goes first and pinned: left to itself, pip may fetch gigabytes of CUDA.
.venv/.kit: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: .venv/.kit
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: .venv/.kit
	$(BIN)/grader grade examples/class --out out/demo

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

test: lint
	$(BIN)/grader verify --quick
	$(BIN)/pytest -q --numprocesses 2 --dist loadfile

test-long: .venv/.dev
	$(BIN)/pytest -q --numprocesses 2 --dist loadfile -m long
	$(BIN)/grader verify --mutate
	$(BIN)/grader verify --mutate --part deeper
	$(BIN)/grader verify --mutate --lesson examples/softmax
	$(BIN)/grader verify --quick --every-task
	for seed in 1 2 3 4 5 6 7 8 9 10; do $(BIN)/grader verify --quick --seed $$seed || exit 1; done
