# make lint                          every check
# make build/lint/src/base/list.c.ok clang-tidy on one file

LINT_FOLDERS := $(wildcard include src bpf vmlinux examples packaging tests bench)
LINT_C := $(sort $(shell find $(LINT_FOLDERS) -name '*.[ch]' -o -name '*.cc'))
LINT_STAMPS := $(patsubst %,$(BUILD)/lint/%.ok,$(filter %.c %.cc,$(LINT_C)))
LINT_STAMPS += $(BUILD)/lint/arm64.bpf.ok
scripts_in = $(shell grep -rlIE '^\#!.*\b($(1))\b' $(wildcard .ci scripts packaging bench src tests/lockdown))
LINT_SHELL = $(sort $(call scripts_in,sh|bash) $(wildcard scripts/*.sh packaging/*.bash packaging/*/*.bash))
LINT_PYTHON = $(sort $(call scripts_in,python3) $(wildcard bench/*.py scripts/*.py))

.PHONY: lint lint-format lint-tidy lint-shell lint-python lint-layers format
lint: lint-format lint-layers lint-shell lint-python check-js lint-tidy

format:
	clang-format -i $(LINT_C)

lint-format:
	@clang-format --dry-run --Werror $(LINT_C)

lint-layers:
	scripts/check-layers

lint-shell:
	$(if $(LINT_SHELL),shellcheck -x $(LINT_SHELL))

lint-python:
	MYPYPATH=bench:tests/e2e mypy --strict --scripts-are-modules --cache-dir $(BUILD)/mypy $(LINT_PYTHON)

lint-tidy: $(LINT_STAMPS)

# The steps that the analyser may take in one function. Its default takes ten minutes for the tree.
ANALYZER_BUDGET := -Xclang -analyzer-config -Xclang max-nodes=20000
TIDY_FLAGS = -std=gnu11 $(INCLUDES) $(CPPFLAGS)
$(BUILD)/lint/%.bpf.c.ok: TIDY_FLAGS = $(BPF_CFLAGS)
$(BUILD)/lint/tests/fixtures/%.c.ok $(BUILD)/lint/bench/targets/%.c.ok: \
	TIDY_FLAGS = -O2 -Iinclude -Itests/fixtures
$(BUILD)/lint/%.cc.ok: TIDY_FLAGS = -O2 -std=gnu++17 -fsized-deallocation -Iinclude -Itests/fixtures

LINT_ARM64 := $(filter %.c.ok,$(foreach stamp,$(LINT_STAMPS), \
	$(if $(findstring /arm64,$(stamp:$(BUILD)/%=%)),$(stamp))))
$(LINT_ARM64): TIDY_TARGET = --target=aarch64-linux-gnu --sysroot=$$(scripts/sysroot arm64)

$(BUILD)/lint/arm64.bpf.ok: bpf/profiler.bpf.c $(filter %.h,$(LINT_C)) .clang-tidy
	@clang-tidy --quiet $< -- $(BPF_CFLAGS:-D__TARGET_ARCH_%=-D__TARGET_ARCH_arm64) \
		$(ANALYZER_BUDGET) -fno-caret-diagnostics
	@mkdir -p $(@D) && touch $@

$(BUILD)/lint/%.ok: % $(filter %.h,$(LINT_C)) .clang-tidy | $(SKELETONS) $(BUILD)/html_assets.h
	@clang-tidy --quiet $< -- $(TIDY_FLAGS) $(TIDY_TARGET) $(ANALYZER_BUDGET) -fno-caret-diagnostics
	@mkdir -p $(@D) && touch $@
