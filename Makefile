PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
PYTEST := $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal
# The requirements files are complete, so there is nothing to resolve.
PIP := $(BIN)/python -m pip --disable-pip-version-check
PIP_INSTALL := $(PIP) install --quiet --no-deps --no-compile
# uv is five times faster, but does not read pip's settings: where those name an index, use pip.
install_with = { ! $(PIP) config list | grep -q index \
	&& $(BIN)/uv pip install --quiet --no-deps --python $(BIN)/python $(1); } || $(PIP_INSTALL) $(1)
# Without cached bytecode the manager takes twice as long to start.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test quick simulate conformance screenshot interop soak fuzz image-check cluster-check lint install bench generate lock clean

demo: install
	@$(BIN)/flumi demo

test: lint
	$(BIN)/flumi tools --build-yaml-host
	$(PYTEST) -m 'not long'

quick: lint
	$(PYTEST) -m 'not long' tests/unit tests/simulation tests/compatibility/test_interface.py

# make simulate [SIMULATE="--histories 50000 --first 0"]
simulate: $(VENV)/.dev
	$(BIN)/python -m tests.simulation $(SIMULATE)

# Needs chromium on PATH, and Go, which fetches this version of itself.
GO := CGO_ENABLED=0 GOTOOLCHAIN=go1.27.3 GOWORK=off go
BUILT := $(abspath $(VENV))/conformance
QUICKLY := -buildvcs=false -gcflags='all=-dwarf=false -l'
PULUMI_MODULE := github.com/pulumi/pulumi
KUBERNETES_MODULE := github.com/pulumi/pulumi-kubernetes/provider/v4
conformance: $(VENV)/.dev $(BUILT)/drivers $(BUILT)/pulumi $(BUILT)/nodejs/pulumi-language-nodejs \
		$(BUILT)/kubernetes/pulumi-resource-kubernetes
	@# To save time, the long tests of Stacks run only in the last command.
	$(PYTEST) -m long --ignore=tests/integration/stack
	$(PYTEST) tests/conformance
	$(PYTEST) --pulumi=$(BUILT)/pulumi --install=cluster \
		tests/integration/agent tests/integration/stack tests/integration/test_cluster_commands.py

$(BUILT)/drivers: $(wildcard tests/conformance/drivers/*)
	$(GO) -C tests/conformance/drivers build $(QUICKLY) -ldflags='-s -w' -o $@ .

$(BUILT)/nodejs/pulumi-language-nodejs: $(wildcard tests/conformance/typescript/go.*)
	$(GO) -C $(<D) build $(QUICKLY) -ldflags='-s -w' -o $@ $(PULUMI_MODULE)/sdk/v3/nodejs/cmd/$(@F)

$(BUILT)/kubernetes/pulumi-resource-kubernetes: $(wildcard tests/conformance/kubernetes/*)
	$(GO) -C $(<D) build $(QUICKLY) -ldflags='-s -w' -o $@ .
	module=$$($(GO) -C $(<D) list -m -f '{{.Dir}}' $(KUBERNETES_MODULE)) && \
	install -m 644 "$$module/cmd/$(@F)/schema.json" $(@D)

$(BUILT)/pulumi: $(wildcard tests/conformance/pulumi/*)
	version=$$($(GO) -C $(<D) list -m -f '{{.Version}}' $(PULUMI_MODULE)/pkg/v3) && \
	$(GO) -C $(<D) build $(QUICKLY) -o $@ \
		-ldflags="-s -w -X $(PULUMI_MODULE)/sdk/v3/go/common/version.Version=$$version" \
		$(PULUMI_MODULE)/pkg/v3/cmd/pulumi

# Makes the README's picture again. It needs chromium on PATH.
screenshot: $(VENV)/.dev
	$(BIN)/python -m tests.support.screenshot

# make interop SOURCE_CONTROLLER=BINARY FLUX_CRDS=DIR
# make interop NOTIFICATION_CONTROLLER=BINARY NOTIFICATION_CRDS=DIR
# make interop PEER_MANAGER=BINARY PEER_AGENT=BINARY PEER_CRDS=DIR
interop: $(VENV)/.dev
	$(BIN)/pytest --source-controller='$(SOURCE_CONTROLLER)' --flux-crds='$(FLUX_CRDS)' \
		$(if $(SOURCE_CONTROLLER)$(NOTIFICATION_CONTROLLER)$(PEER_MANAGER)$(PEER_AGENT),,$(error give SOURCE_CONTROLLER, NOTIFICATION_CONTROLLER or PEER_MANAGER)) \
		$(if $(SOURCE_CONTROLLER),tests/interop/test_source_controller.py) \
		--notification-controller='$(NOTIFICATION_CONTROLLER)' --notification-crds='$(NOTIFICATION_CRDS)' \
		$(if $(NOTIFICATION_CONTROLLER),tests/interop/test_notification_controller.py) \
		--peer-manager='$(PEER_MANAGER)' --peer-agent='$(PEER_AGENT)' \
		$(if $(PEER_MANAGER)$(PEER_AGENT),tests/interop/test_moving.py) \
		$(if $(PEER_CRDS),--peer-crds='$(PEER_CRDS)' tests/integration/test_switch.py)

soak: $(VENV)/.dev
	$(BIN)/python -m tests.soak $(SOAK)

fuzz: $(VENV)/.dev
	@$(call install_with,-r requirements/fuzz.txt)
	for target in unpacker routes manifests; do \
		$(BIN)/python -m tests.soak.fuzz $$target -max_total_time=$(or $(SECONDS_EACH),120) || exit; \
	done

# Needs root, buildah and debootstrap.
image-check: $(VENV)/.dev
	$(BIN)/pytest tests/image

# make cluster-check [CASE=drain]. It needs what image-check needs, and QEMU, socat and Go.
cluster-check: $(VENV)/.dev
	$(BIN)/pytest tests/kubelet --verbose --timeout=2400 $(if $(CASE),-k '$(CASE)')

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/.runtime

bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks $(ONLY) $(PEER)

generate: $(VENV)/.dev
	$(BIN)/python -m manifests.generate
	$(BIN)/python -m grpc_tools.protoc -I. --python_out=. --pyi_out=. --grpc_python_out=. \
		--plugin=$(BIN)/protoc-gen-mypy_grpc --mypy_grpc_out=quiet:. agent/proto/*.proto

LOCK := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
lock: $(BIN)/uv
	$(LOCK) pyproject.toml --extra sandbox --group build -o requirements/runtime.txt
	$(LOCK) --group dev -c requirements/runtime.txt -o requirements/dev.txt
	$(LOCK) --group fuzz -o requirements/fuzz.txt

clean:
	rm -rf $(VENV) dist test-logs .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache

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
	@$(BIN)/python -c 'import agent.engine.deploy, agent.engine.sdk, flumi.cli, flumi.manager.process, flumi.manager.stacks, flumi.sandbox.demo'
	@touch $@

$(VENV)/.dev: requirements/dev.txt $(VENV)/.runtime
	@echo "Installing the test and lint tools" >&2
	@$(call install_with,-r requirements/dev.txt)
	@touch $@
