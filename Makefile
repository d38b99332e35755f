PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4

.PHONY: all generate test sweep coverage docs lint format golden bindings bench soak compat clean

all: generate
	$(BIN)/python examples/top_k.py

# tensorflow-text, which only the tests use, would pull in a second TensorFlow.
$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	$(BIN)/pip install --quiet --no-deps "tensorflow-text==2.22.*"
	touch $@

generate: $(INSTALLED)
	$(BIN)/python tools/runtime_ops.py
	$(BIN)/genop generate

test: generate
	$(PYTEST) --dist loadfile -m "not sweep"

sweep: generate
	$(PYTEST) -m sweep

coverage: generate
	$(PYTEST) --dist loadfile -m "not sweep" --cov --cov-report term --cov-report html

docs: generate
	$(BIN)/genop generate --target markdown --out build/op_pages
	$(BIN)/mkdocs build

lint: generate
	$(BIN)/ruff check .
	$(BIN)/black --check --quiet . generated/genop_ops/*.py runtime/genop_runtime/_ops/*.py
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(INSTALLED)
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/black --quiet .

golden: $(INSTALLED)
	GENOP_UPDATE_GOLDEN=1 $(BIN)/pytest --quiet tests/generator/test_golden.py

bindings: $(INSTALLED)
	$(BIN)/python tools/bindings.py runtime/genop_runtime

bench: generate
	mkdir -p build
	$(BIN)/python -m benchmarks --chart build/performance.svg

soak: generate
	$(BIN)/python -m tests.runtime.soak

compat: generate
	tools/compat.sh

clean:
	rm -rf .venv build dist generated/genop_ops
	git clean -Xdfq runtime/genop_runtime/_ops
