PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PROTOC := $(BIN)/python -m grpc_tools.protoc -I.
PROTOS := $(wildcard */*.proto */*/*.proto)

# Without cached bytecode, each command and daemon starts far more slowly.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint docs protos clean

demo: $(VENV)/.runtime
	PATH="$(abspath $(BIN)):$$PATH" sh examples/sweep/demo.sh

test: $(VENV)/.test
	$(BIN)/pytest -n 5 --dist worksteal -rfEs

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python docs/reference/generate.py --check
	@fresh=$$(mktemp -d) && trap 'rm -rf "$$fresh"' EXIT && \
	$(PROTOC) --python_out="$$fresh" --pyi_out="$$fresh" $(PROTOS) && \
	for file in $(PROTOS:.proto=_pb2.py) $(PROTOS:.proto=_pb2.pyi); do \
		cmp -s $$file "$$fresh/$$file" || { echo "$$file is out of date: run 'make protos'."; exit 1; }; \
	done

docs: $(VENV)/.runtime
	$(BIN)/python docs/reference/generate.py

protos: $(VENV)/.dev
	$(PROTOC) --python_out=. --pyi_out=. $(PROTOS)

clean:
	rm -rf $(VENV) dist .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# For speed: an old pip is slow to read long indexes, and one collection compiles what the tests
# import, which each worker would otherwise do. If that fails, the run itself says why.
$(VENV)/.test: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --no-compile 'pip>=25'
	$(BIN)/python -m pip install --quiet --no-compile --editable '.[test]'
	$(BIN)/pytest --collect-only >/dev/null || true
	touch $@ $(VENV)/.runtime

$(VENV)/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/.test $(VENV)/.runtime
