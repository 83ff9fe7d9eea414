# Needs only make and a Python 3: uv is installed into .uv, and brings the Python of .python-version.
UV := .uv/bin/uv
BIN := .venv/bin

.PHONY: serve test lint install develop wheel constraints

serve: install
	$(BIN)/taxograft serve $(ARGS)

test: develop
	$(BIN)/pytest $(ARGS)

lint: develop
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

install: .venv/.installed

develop: .venv/.developed

wheel: $(UV)
	$(UV) build --wheel

# Moves every pin to the latest release.
constraints: $(UV)
	$(UV) pip compile pyproject.toml --all-extras --group dev --universal --upgrade --no-header --no-annotate \
		--quiet --output-file constraints.txt

$(UV):
	python3 -m venv .uv
	.uv/bin/pip install --quiet uv

.venv/.developed: EXTRAS := --all-extras --group dev
.venv/.installed .venv/.developed: pyproject.toml constraints.txt .python-version | $(UV)
	$(UV) venv --quiet --allow-existing .venv
	$(UV) pip install --python .venv --constraints constraints.txt --requirements pyproject.toml $(EXTRAS) --editable .
	touch $@
