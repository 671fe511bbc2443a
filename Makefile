PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
# The requirements files are complete, so there is nothing to resolve.
PIP := $(BIN)/python -m pip --disable-pip-version-check
PIP_INSTALL := $(PIP) install --quiet --no-deps --no-compile
# uv is five times faster, but does not read pip's settings: where those name an index, use pip.
install_with = { ! $(PIP) config list | grep -q index \
	&& $(BIN)/uv pip install --quiet --no-deps --python $(BIN)/python $(1); } || $(PIP_INSTALL) $(1)
# Without cached bytecode the manager takes twice as long to start.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test image-check lint install bench generate lock clean

demo: install
	@$(BIN)/flumi demo

test: lint
	$(BIN)/flumi tools --build-yaml-host
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal

# Needs root, buildah and debootstrap.
image-check: $(VENV)/.dev
	$(BIN)/pytest tests/image

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/.runtime

bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks $(ONLY)

generate: $(VENV)/.dev
	$(BIN)/python -m manifests.generate
	$(BIN)/python -m grpc_tools.protoc -I. --python_out=. --pyi_out=. agent/proto/*.proto

LOCK := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
lock: $(BIN)/uv
	$(LOCK) pyproject.toml --extra sandbox --group build -o requirements/runtime.txt
	$(LOCK) --group dev -c requirements/runtime.txt -o requirements/dev.txt

clean:
	rm -rf $(VENV) dist .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "flumi needs Python 3.11 or later; name one with make PYTHON=python3.11")'
	@echo "Creating $(VENV)" >&2
	@$(PYTHON) -m venv $(VENV)
	@$(PIP_INSTALL) -r requirements/installer.txt

$(VENV)/.runtime: requirements/runtime.txt pyproject.toml | $(BIN)/uv
	@echo "Installing flumi and its Python dependencies" >&2
	@$(call install_with,-r requirements/runtime.txt)
	@$(call install_with,--no-build-isolation --editable .)
	@# Compiles just what is used, in a fraction of the time that pip takes over everything.
	@$(BIN)/python -c 'import agent.deploy, flumi.cli, flumi.manager, flumi.sandbox.demo'
	@touch $@

$(VENV)/.dev: requirements/dev.txt $(VENV)/.runtime
	@echo "Installing the test and lint tools" >&2
	@$(call install_with,-r requirements/dev.txt)
	@touch $@
