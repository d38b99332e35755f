PYTHON ?= python3
DEVICE := XLA_CPU:0
BIN := .venv/bin
INSTALLED := .venv/.installed
SPEEDUPS := runtime/genop_runtime/_binding/base/_speedups.abi3.so
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4

.PHONY: all generate test test-binding test-pure test-device sweep coverage docs lint format golden
.PHONY: bindings bench soak compat clean

all: generate
	$(BIN)/python examples/top_k.py

# tensorflow-text, which only the tests use, would pull in a second TensorFlow.
$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	$(BIN)/pip install --quiet --no-deps "tensorflow-text==2.22.*"
	touch $@

# Optional: without a compiler, everything runs in Python.
$(SPEEDUPS): $(wildcard runtime/speedups/*) runtime/genop_runtime/_binding/c/api.h | $(INSTALLED)
	-$(BIN)/python tools/speedups.py

generate: $(INSTALLED) $(SPEEDUPS)
	$(BIN)/python tools/runtime_ops.py
	$(BIN)/genop generate

test: generate
	$(PYTEST) --dist loadfile -m "not (sweep or slow)"

# The binding stands alone: its tests run on a copy of the runtime with no toolkit.
test-binding: generate
	rm -rf build/binding && mkdir -p build/binding && cp -r runtime/genop_runtime build/binding
	rm -r build/binding/genop_runtime/_toolkit
	PYTHONPATH=$(CURDIR)/build/binding $(BIN)/python -c "import genop_runtime as rt; assert not hasattr(rt, 'cond')"
	PYTHONPATH=$(CURDIR)/build/binding $(PYTEST) --dist loadfile -m "not sweep" tests/runtime/binding

# Gradients and models are slow to test, and reach the extension only through the rest.
test-pure: generate
	GENOP_PURE_PYTHON=1 $(PYTEST) --dist loadfile -m "not sweep" tests/runtime \
		--ignore tests/runtime/toolkit/gradients --ignore tests/runtime/toolkit/models

# A process takes most of a GPU's memory unless it is told to grow.
test-device: generate
	TF_FORCE_GPU_ALLOW_GROWTH=true $(PYTEST) --dist loadfile -m "not sweep" -rfE \
		--device $(DEVICE) $(addprefix tests/runtime/binding/,values op_defs core running) \
		$(addprefix tests/runtime/toolkit/,control_flow variables checkpoints gradients models)

sweep: generate
	$(PYTEST) -m "sweep or slow"

coverage: generate
	$(PYTEST) --dist loadfile -m "not sweep" --cov --cov-report term --cov-report html

docs: generate
	$(BIN)/genop generate --target markdown --out build/op_pages
	$(BIN)/mkdocs build

lint: generate
	$(BIN)/ruff check .
	$(BIN)/black --check --quiet . generated/genop_ops/*.py
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(INSTALLED)
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/black --quiet .

golden: $(INSTALLED)
	GENOP_UPDATE_GOLDEN=1 $(BIN)/pytest --quiet tests/generator/test_golden.py

bindings: $(INSTALLED)
	$(BIN)/python -m tools.bindings runtime/genop_runtime/_binding

bench: generate
	mkdir -p build
	$(BIN)/python -m benchmarks --chart build/performance.svg

soak: generate
	$(BIN)/python -m tests.runtime.soak
	GENOP_PURE_PYTHON=1 $(BIN)/python -m tests.runtime.soak

compat: generate
	tools/compat.sh

clean:
	rm -rf .venv build dist generated/genop_ops $(SPEEDUPS)
	rm -rf runtime/genop_runtime/_toolkit/ops
