PYTHON ?= python3
CONFIG ?= configs/rover.yaml
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: run test lint docs lock

run: $(INSTALLED)
	$(BIN)/python -m vbomi.fit --config $(CONFIG)

test: $(INSTALLED)
	$(BIN)/pytest -n auto --dist worksteal

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: $(INSTALLED)
	$(BIN)/zensical build --strict --clean

# Records the installed versions. Torch's build tag is dropped, so that each platform gets its own build.
lock:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
