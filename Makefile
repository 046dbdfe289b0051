PYTHON ?= python3
BIN := .venv/bin
# None of these needs a model, a browser or a download.
QUICK := tests/decision tests/project tests/test_properties.py tests/test_structure.py \
	tests/calibration/test_statistics.py tests/features/test_questions.py \
	tests/features/test_conditions.py tests/frontends/cli/test_changed.py \
	tests/frontends/cli/test_writing.py tests/languages/*/test_s*.py

.PHONY: demo quick test check generate vsix

demo: .venv/installed
	$(BIN)/candor suggest examples/basics.py --no-input || [ $$? -eq 1 ]
	$(BIN)/candor suggest examples/tricky.py --no-input || [ $$? -eq 1 ]

quick: .venv/installed
	$(BIN)/pytest $(QUICK)

test: .venv/installed node_modules/.package-lock.json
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
