# Every target first builds what it needs: the conda environment of environment.yml where
# micromamba, mamba or conda is found, else a venv without R. `make CONDA= test` forces the venv.
CONDA ?= $(firstword $(foreach c,micromamba mamba conda,$(shell command -v $(c) 2>/dev/null)) $(MAMBA_EXE) $(CONDA_EXE))
PYTHON ?= python3
PREFIX := $(if $(CONDA),.conda-env,.venv)
READY := $(PREFIX)/.ready
RUN := PATH="$(CURDIR)/$(PREFIX)/bin:$$PATH"

.PHONY: report test lab setup data lint wheel notebooks benchmark dictionary pins

report: setup
	$(RUN) hanabi-analysis report $(ARGS)

test: setup
	$(RUN) OPENBLAS_NUM_THREADS=1 pytest -n auto --maxprocesses 4 --dist loadgroup $(ARGS)

lab: setup
	$(RUN) hanabi-analysis lab notebooks

data: setup
	@$(RUN) hanabi-analysis fetch

lint: setup
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

# Installs a built wheel outside the checkout, without R, and uses it there.
wheel: setup
	$(RUN) bash tools/check_wheel.sh

# Stores fresh outputs in the notebooks. Needs the public data and R.
notebooks: setup
	$(RUN) python tools/refresh_notebooks.py $(ARGS)

benchmark: setup
	$(RUN) python -m pip install -q --constraint constraints.txt --editable ".[benchmark]"
	for script in benchmarks/[a-z]*.py; do $(RUN) python $$script || exit 1; done

dictionary: setup
	$(RUN) python tools/data_dictionary.py
	$(RUN) python tools/public_names.py

# Needs uv. One version of each package, valid from Python 3.11 on.
pins:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--fork-strategy fewest --no-annotate --custom-compile-command "make pins" -q -o constraints.txt

setup: $(READY)
ifeq ($(CONDA),)
	@echo "Using a venv without R. Everything works on statsmodels; R would refit each model as" \
		"a cross-check. Install micromamba, mamba or conda to get it." >&2
endif

.conda-env/.ready: environment.yml constraints.txt pyproject.toml
	rm -rf .conda-env
	RPY2_CFFI_MODE=ABI "$(CONDA)" env create --yes --prefix "$(CURDIR)/.conda-env" --file environment.yml
	touch $@

.venv/.ready: constraints.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Python 3.11 or later is needed. Name one with: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --constraint constraints.txt --editable ".[dev]"
	touch $@
