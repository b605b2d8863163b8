# Each target first makes .venv from requirements.lock.
BIN := .venv/bin

sheets: .venv/ready
	$(BIN)/derive sheet -o out

test: .venv/ready
	$(BIN)/pytest -q -n auto

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The main job, from the built wheel, outside the checkout.
wheel: .venv/ready
	$(BIN)/uv build -q --wheel -o dist
	set -e; away=$$(mktemp -d); trap 'rm -rf $$away' EXIT; \
	$(BIN)/uv venv -q -p $(BIN)/python $$away/venv; \
	$(BIN)/uv pip install -q -p $$away/venv -c requirements.lock dist/*.whl; \
	cd $$away; venv/bin/derive sheet -o out; venv/bin/derive em gaussian >/dev/null

lock: .venv/ready
	$(BIN)/uv pip compile -q pyproject.toml --extra dev --universal --python-version 3.11 --no-header --no-annotate -o requirements.lock

.venv/ready: pyproject.toml requirements.lock
	python3 -m venv .venv
	$(BIN)/pip install -q -c requirements.lock uv
	$(BIN)/uv pip install -q -p $(BIN)/python -r requirements.lock -e .
	touch $@

.PHONY: sheets test lint wheel lock
