PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test check generate vsix

demo: .venv/installed
	$(BIN)/candor suggest examples/basics.py --no-input || [ $$? -eq 1 ]
	$(BIN)/candor suggest examples/tricky.py --no-input || [ $$? -eq 1 ]

test: .venv/installed
	$(BIN)/pytest

check: .venv/installed node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/generate.py --check
	npm run check

generate: .venv/installed
	$(BIN)/python scripts/generate.py

vsix: .venv/installed node_modules/.package-lock.json
	rm -rf client-vscode/dist
	$(BIN)/python -m build --wheel --outdir client-vscode/dist
	cp scripts/install.py LICENSE client-vscode/dist
	mkdir -p dist
	npm run package

.venv/installed: pyproject.toml
	$(PYTHON) scripts/install.py .venv --quiet --editable '.[dev]'
	touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund
