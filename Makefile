PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: setup demo test test-jobs test-library test-quick test-slurm test-image lint require-data bench bench-gpu bench-indic

setup: .venv/installed
	@.venv/bin/lowmt setup

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 14) or sys.exit("lowmt needs Python 3.14 or later: make PYTHON=python3.15 ...")'
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet uv
	.venv/bin/uv pip install --quiet --compile-bytecode --python .venv --editable . --group dev
	.venv/bin/python -m compileall -q workflow_scripts/lowmt
	touch $@

demo: setup
	.venv/bin/lowmt run config/config.yaml

TEST_JOBS = .venv/bin/snakemake --snakefile tests/jobs/Snakefile --forceall --cores 1 --quiet rules host

# The environments are built first, so that concurrent tests do not race to build them.
test: setup
	.venv/bin/python -m compileall -q workflow_scripts/lowmt
	$(TEST_JOBS) --conda-create-envs-only
	$(MAKE) --no-print-directory --jobs 2 --output-sync=target test-jobs test-library

test-jobs: setup
	$(TEST_JOBS)

test-library: setup
	.venv/bin/pytest --numprocesses 2 --dist loadgroup

# With a BLAS thread for each core, the two workers would compete for the cores.
test-quick: .venv/installed
	OPENBLAS_NUM_THREADS=1 .venv/bin/pytest --numprocesses 2 --dist loadgroup -m "not slow"

test-slurm: setup
	.venv/bin/pytest tests/slurm/test_slurm.py

test-image: setup
	.venv/bin/pytest --capture no tests/container/test_image.py

lint: setup
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/snakefmt --check Snakefile rules envs/Snakefile tests/jobs/Snakefile
	.venv/bin/snakemake --lint

require-data:
	@test -d "$(DATA)" || { echo "Name the corpora that docs/benchmarks.md lists: make $(MAKECMDGOALS) DATA=directory"; exit 1; }

bench: require-data setup
	.venv/bin/python benchmarks/speed.py "$(DATA)"

bench-gpu: require-data setup
	.venv/bin/python benchmarks/gpu.py "$(DATA)"

bench-indic: require-data setup
	BUDGET=$(or $(BUDGET),20m) .venv/bin/python benchmarks/auto.py "$(DATA)" indic
