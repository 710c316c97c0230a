# Every target sets up what it needs. Choose the interpreter with PYTHON=python3.12.
PYTHON ?= python3
# The commit that `make benchmark` compares with.
RELEASE ?= ad45d58
BIN := .venv/bin
PEERS := .venv-benchmark/bin
FRAMEWORKS := .venv-frameworks/bin
FLOORS := .venv-floors/bin
PYTEST := $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal
MKDOCS := NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs
DEMO := $(BIN)/python training/train_maskable_ppo.py

# Without bytecode, every process that a test starts would compile torch and Numba from source.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo demo-turkey demo-pigs lint site serve-site test test-slow test-long test-frameworks test-floors benchmark

# One game on each core.
demo: .venv/ready
	$(MAKE) --no-print-directory -j2 demo-turkey demo-pigs

demo-turkey:
	$(DEMO) happy_turkey_day --quiet

demo-pigs:
	$(DEMO) three_little_pigs

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

site: .venv/ready
	$(MKDOCS) build --strict

serve-site: .venv/ready
	$(MKDOCS) serve

test: lint site
	$(PYTEST)

# The frameworks and the floors keep only one core busy, so the long tests run beside them.
test-slow:
	$(MAKE) --no-print-directory -j2 test-long test-frameworks test-floors

test-long: .venv/ready
	sh requirements/chromium.sh
	$(PYTEST) -m slow

# Ray lowers its workers' priority, so they would starve beside the other tests.
test-frameworks: .venv-frameworks/ready
	RAY_worker_niceness=0 $(FRAMEWORKS)/pytest -m frameworks tests/frameworks

test-floors: .venv-floors/ready
	$(FLOORS)/pytest -m floors tests/test_floors.py

benchmark: .venv-benchmark/ready .venv-benchmark/$(RELEASE)
	$(PEERS)/python benchmarks/paths.py .venv-benchmark/$(RELEASE)
	$(PEERS)/python benchmarks/speed.py
	$(PEERS)/python benchmarks/costs.py
	$(PEERS)/python benchmarks/contest.py
	$(PEERS)/python benchmarks/web.py

.venv-benchmark/$(RELEASE): | .venv-benchmark/ready
	git archive --prefix=$(RELEASE)/ $(RELEASE) | tar -x -C .venv-benchmark

.venv/ready: pyproject.toml requirements/pins.txt requirements/dev.txt
	sh requirements/install.sh $(PYTHON) .venv requirements/dev.txt

.venv-floors/ready: pyproject.toml requirements/floors.py requirements/floors.txt
	mkdir -p .venv-floors
	$(PYTHON) requirements/floors.py > .venv-floors/floors.txt
	sh requirements/install.sh $(PYTHON) .venv-floors requirements/floors.txt .venv-floors/floors.txt

.venv-%/ready: pyproject.toml requirements/pins.txt requirements/%.txt
	sh requirements/install.sh $(PYTHON) .venv-$* requirements/$*.txt
