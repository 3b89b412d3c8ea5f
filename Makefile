PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

INSTALL ?= .venv/bin/pip install --quiet
PYTEST = pytest --numprocesses auto --maxprocesses 4 --dist worksteal
RIVALS = import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"]["rivals"], sep="\n")
TESTS ?= --ignore tests/cluster -m "not slow and not slowest"

.PHONY: report test test-slow test-cluster test-lowest lint docs lock gpu scaling

report: .venv/with-rivals
	.venv/bin/snakemake --cores all report

test: .venv/with-test
	.venv/bin/$(PYTEST) $(TESTS)

test-slow: .venv/with-test
	.venv/bin/$(PYTEST) --ignore tests/cluster -m "slow or slowest"

# It needs root and Slurm, and starts clusters of its own.
test-cluster: .venv/with-test
	.venv/bin/$(PYTEST) tests/cluster

# The oldest release that pyproject.toml allows of each dependency. Some have wheels only for Python 3.11 and 3.12.
test-lowest: .venv/bin/uv
	.venv/bin/uv venv --clear --seed --python $(PYTHON) .venv/lowest
	.venv/bin/uv pip install --python .venv/lowest --resolution lowest-direct --compile-bytecode --editable '.[test]'
	.venv/lowest/bin/$(PYTEST) $(TESTS)

# Pins stay while they satisfy pyproject.toml. Remove the file first for the newest releases.
lock: .venv/bin/uv
	.venv/bin/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-annotate \
		--extra test --extra lint --extra mkl --extra spark --custom-compile-command 'make lock' -o requirements.lock

# These install nothing, since a borrowed machine may have no network.
gpu scaling: export PYTHONPATH := $(CURDIR)/impl$(if $(PYTHONPATH),:$(PYTHONPATH))

scaling:
	$(PYTHON) -m edgemark.cli.direct scaling

# The suite runs even if a test fails.
gpu:
	@$(PYTHON) -c 'import sys; from edgemark.parallel.cuda import devices as d; \
		sys.exit("the simulator is no GPU" if d.simulated() else d.why_no_gpu() or None)'
	$(PYTHON) -m pytest -m gpu --numprocesses auto --maxprocesses 8 $(shell grep -rl needs_gpu tests --include 'test_*.py'); tested=$$?; \
		$(PYTHON) -m edgemark.cli.direct gpu && exit $$tested

lint: .venv/with-test .venv/with-lint
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

# The marked blocks of the manual, from results/reference and the code.
docs: .venv/with-test
	PYTHONPATH=docs .venv/bin/python -m generator

.venv/bin/pip:
	$(PYTHON) -m venv .venv

.venv/bin/uv: | .venv/bin/pip
	.venv/bin/pip install --quiet uv

# edgemark with one of its extras, at the versions of the lock file.
.venv/with-%: pyproject.toml requirements.lock | .venv/bin/pip
	$(INSTALL) --constraint requirements.lock --editable '.[$*]'
	@# As for an installed package. With PYTHONDONTWRITEBYTECODE set, every rank would compile it again.
	.venv/bin/python -m compileall -q impl
	touch $@

# Where pyproject.toml does not foresee a platform, a rival that cannot be built is left out, and the rest installed.
.venv/with-rivals: pyproject.toml requirements.lock | .venv/bin/pip
	$(INSTALL) --constraint requirements.lock --editable '.[rivals]' || { \
		$(INSTALL) --constraint requirements.lock --editable . && \
		.venv/bin/python -c '$(RIVALS)' | while read -r rival; do \
			$(INSTALL) --constraint requirements.lock "$$rival" || echo "going on without $$rival"; \
		done; }
	.venv/bin/python -m compileall -q impl
	touch $@
