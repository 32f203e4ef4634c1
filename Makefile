# `make help` lists the targets. Settings go on the command line: make table2 OUT=/tmp/mine ARGS="--jobs 4"

OUT ?= results/latest
ARGS ?=
CARGO ?= cargo
# That of `make test`, which by default shares its build with the program.
PROFILE ?= release
NTD ?= $(or $(CARGO_TARGET_DIR),target)/release/ntd
PYTHON ?= python3
VENV := target/python
REFERENCE := results/reference

TABLES := table2 table3 table4 table5 table6 table7
REPRODUCE := $(sort $(wildcard configs/table?-*.toml configs/figure*.toml configs/mahnmf-*.toml)) configs/clarabel.toml
BEYOND := configs/beyond.toml $(sort $(wildcard configs/audit*.toml configs/mixture*.toml))
PAPERS := configs/gnmf-clustering.toml configs/cauchy-orl.toml configs/tctv-einstein.toml
ARENA := configs/arena.toml configs/arena-wide.toml configs/restore-kodak.toml
SPECS := $(basename $(notdir configs/demo.toml $(REPRODUCE) $(BEYOND) $(PAPERS) $(ARENA)))
RUN = "$(NTD)" run --out "$(OUT)" $(ARGS)
HAS_TABLES = ls "$(OUT)"/table?-*/table.csv "$(OUT)"/mahnmf-pie/table.csv 2>/dev/null | grep -q .
# A gap over the tolerance, which is status 1, is a finding and no failure.
FINDING := || [ $$? -eq 1 ]

.DEFAULT_GOAL := help
.PHONY: help build demo reproduce $(TABLES) beyond papers arena diff report reference fingerprints test test-python bench

help: ## List these targets
	@sed -n 's/^\$$(TABLES)/table2..7/; s/^\([a-z0-9.-]*\):.*## /\1|/p' Makefile | awk -F'|' '{ printf "  make %-12s %s\n", $$1, $$2 }'

build: ## Build target/release/ntd
	@$(CARGO) build --release --locked

demo: build ## Run a small study on built-in digits: seconds, and no download
	@$(RUN) configs/demo.toml
	@"$(NTD)" report "$(OUT)"

# A dataset that cannot be had stops nothing else. The last command names each one again, and fails.
reproduce: build ## Run the ℓ∞ and Manhattan NMF papers, then compare with the published numbers
	@$(RUN) --keep-going configs/demo.toml $(REPRODUCE); status=$$?; \
	if $(HAS_TABLES); then "$(NTD)" diff "$(OUT)" --summary $(FINDING) || status=2; fi; \
	"$(NTD)" report "$(OUT)" || status=2; \
	if [ $$status -eq 2 ]; then "$(NTD)" data fetch --all --offline >/dev/null; fi; \
	exit $$status

$(TABLES): build ## Run one table of the ℓ∞ paper, then compare it with the published one
	@$(RUN) $(filter configs/$@-%,$(REPRODUCE))
	@for spec in $(filter $@-%,$(SPECS)); do "$(NTD)" diff "$(OUT)/$$spec/table.csv" $(FINDING) || exit 2; done

beyond: build ## Run our own models, raw pixels and the audits of the published gain
	@$(RUN) --keep-going $(BEYOND)
	@"$(NTD)" report "$(OUT)"

papers: build ## Run the papers on GNMF, Cauchy NMF and t-CTV, then compare with the published numbers
	@$(RUN) --keep-going $(PAPERS)
	@for spec in $(basename $(notdir $(PAPERS))); do "$(NTD)" diff "$(OUT)/$$spec" --summary $(FINDING) || exit 2; done
	@"$(NTD)" report "$(OUT)"

arena: build ## Compare every model under each kind of noise
	@$(RUN) --keep-going $(ARENA)
	@"$(NTD)" report "$(OUT)"

diff: build ## Compare your results, or else the committed ones, with the published numbers
	@folder="$(OUT)"; \
	if ! $(HAS_TABLES); then \
		folder=$(REFERENCE); echo "No paper's table is in $(OUT) yet, so this compares the committed $(REFERENCE)/."; \
	fi; \
	"$(NTD)" diff "$$folder" $(FINDING)

report: build ## Write report.html from the results so far
	@"$(NTD)" report "$(OUT)"

# A dataset's pixels are in images.csv, in pictures/ and in the figures of those. So no folder is copied, nor any
# images.csv but that of the built-in digits, and the report is made anew from the rest.
reference: build ## Replace results/reference/ by your results, after `make reproduce beyond papers arena`
	@for spec in $(SPECS); do \
		runs="$(OUT)/$$spec/runs.csv"; \
		if [ ! -f "$$runs" ] || grep -Eq ',(pending|failed),' "$$runs"; then \
			echo "$$runs is missing or incomplete; run \`make reproduce beyond papers arena\` first" >&2; exit 1; \
		fi; \
	done
	@if [ "$(OUT)" -ef $(REFERENCE) ]; then echo "OUT must not be $(REFERENCE)" >&2; exit 1; fi
	@set -e; rm -rf $(REFERENCE); \
	for spec in $(SPECS); do \
		mkdir -p $(REFERENCE)/$$spec; \
		find "$(OUT)/$$spec" -maxdepth 1 -type f \( -name '*.csv' -o -name '*.toml' -o -name '*.md' -o -name '*.tex' \) \
			! -name '.*' ! -name images.csv -exec cp {} $(REFERENCE)/$$spec \; ; \
	done; \
	grep -E '^(dataset|digits),' "$(OUT)/demo/images.csv" > $(REFERENCE)/demo/images.csv
	@"$(NTD)" report $(REFERENCE)
	@if grep -rl 'data:image/png' $(REFERENCE) | grep -Ev '/(study-demo.html|demo-images.svg)$$' >&2; then \
		echo "These files hold a downloaded dataset's pictures, and must not be committed" >&2; exit 1; \
	fi
	@if [ $$(du -sk $(REFERENCE) | cut -f1) -gt 25000 ]; then echo "$(REFERENCE) is over 25 MB" >&2; exit 1; fi

fingerprints: ## Record what each stage computes now, after raising the version of one that changed
	NTD_FINGERPRINTS=write $(CARGO) test --release --locked --lib fingerprints

test: ## Run all tests; they need no network and no dataset
	$(CARGO) test --profile $(PROFILE) --locked $(ARGS)

test-python: $(VENV)/ready ## Build the Python package into a virtual environment, and run its tests
	VIRTUAL_ENV="$(abspath $(VENV))" "$(VENV)/bin/maturin" develop --profile $(PROFILE)
	"$(VENV)/bin/pytest" --quiet

$(VENV)/ready: python/requirements-test.txt
	$(PYTHON) -m venv "$(VENV)"
	"$(VENV)/bin/pip" install --quiet --disable-pip-version-check --no-compile -r $<
	touch "$@"

bench: ## Time the solvers against Clarabel and the Python peers
	scripts/bench/run.sh $(ARGS)
