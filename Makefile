PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

PYTEST = .venv/bin/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: report test test-cluster lint gpu

report: .venv/installed
	.venv/bin/snakemake --cores all report

test: .venv/installed
	$(PYTEST) --ignore tests/cluster

# It needs root and Slurm, and starts clusters of its own.
test-cluster: .venv/installed
	$(PYTEST) tests/cluster

# It installs nothing, since a machine with a GPU may have no network. The suite runs even if a test fails.
gpu: export PYTHONPATH := $(CURDIR)/impl$(if $(PYTHONPATH),:$(PYTHONPATH))
gpu:
	@$(PYTHON) -c 'import sys; from edgemark.parallel import devices as d; \
		sys.exit("the simulator is no GPU" if d.simulated() else d.why_no_gpu() or None)'
	$(PYTHON) -m pytest -m gpu $(shell grep -rl needs_gpu tests --include 'test_*.py'); tested=$$?; \
		$(PYTHON) -m edgemark.cli.direct gpu && exit $$tested

lint: .venv/installed-lint
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

.venv/installed: pyproject.toml
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable '.[test]'
	@# As for an installed package. With PYTHONDONTWRITEBYTECODE set, every rank would compile it again.
	.venv/bin/python -m compileall -q impl
	touch $@

.venv/installed-lint: .venv/installed
	.venv/bin/pip install --quiet --editable '.[lint]'
	touch $@
