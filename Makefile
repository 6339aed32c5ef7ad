PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
# The tests start hundreds of interpreters, and each would compile the kit again.
unexport PYTHONDONTWRITEBYTECODE

INSTALL := $(BIN)/pip install --quiet --no-compile
# pip compiles on one core, and every library's own tests too. A file for another Python may fail.
COMPILE := $(BIN)/python -W ignore -m compileall -qq -j 0 -x '/tests/' .venv/lib || true

.PHONY: demo test test-long lint verify

# torch goes first and pinned: left to itself, pip may fetch gigabytes of CUDA.
.venv/.kit: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) torch==2.13.0
	$(INSTALL) --editable .
	$(COMPILE)
	touch $@

.venv/.dev: .venv/.kit
	$(INSTALL) --editable '.[dev]'
	$(COMPILE)
	touch $@

demo: .venv/.kit
	$(BIN)/grader grade examples/class --out out/demo

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# A sample of each part, on one core beside mypy. test-long verifies them whole.
verify: .venv/.dev
	$(BIN)/grader verify --quick --jobs 1 --task lstm_cell
	$(BIN)/grader verify --quick --jobs 1 --part deeper --task forecast_ahead
	$(BIN)/grader verify --quick --jobs 1 --part puzzles --task echo

# out/tests.xml has each test's duration.
test: lint verify
	$(BIN)/pytest -q --numprocesses 2 --dist loadfile --junitxml out/tests.xml

test-long: .venv/.dev
	$(BIN)/pytest -q --numprocesses 2 --dist loadfile -m long
	$(BIN)/grader verify --mutate
	$(BIN)/grader verify --mutate --part deeper
	$(BIN)/grader verify --part puzzles
	$(BIN)/grader verify --mutate --lesson examples/softmax
	$(BIN)/grader verify --lesson examples/attention
	$(BIN)/grader verify --quick --every-task
	for seed in 1 2 3 4 5 6 7 8 9 10; do $(BIN)/grader verify --quick --seed $$seed || exit 1; done
