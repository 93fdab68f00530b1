# clang-format and clang-tidy on every C file, shellcheck on every shell script, and flake8 and
# mypy on all Python. The C in ci/ is only formatted: clang-tidy would need a kernel's tree.
# FILES='a.c b.h' limits the C of `make lint` and `make format` to those.

CODE_FOLDERS := .ci abi ci core harness include workloads
ALL_CODE = $(shell find $(CODE_FOLDERS) -name '*.[ch]' -o -name '*.cc')
ALL_SCRIPTS = $(shell grep -rlE '^\#!.*(bash|/sh)' $(CODE_FOLDERS))
ALL_PYTHON = $(sort $(shell find $(CODE_FOLDERS) -name '*.py'; \
	grep -rlIE '^\#!.*python' $(CODE_FOLDERS)))
FILES ?= $(ALL_CODE)
TIDY_FILES = $(filter-out ci/%,$(filter %.c,$(FILES)))

$(BUILD)/lint/core/%: TIDY_INCLUDES = $(CORE_INCLUDES) -Icore/tests
$(BUILD)/lint/harness/%: TIDY_INCLUDES = $(HARNESS_INCLUDES) -Icore/tests
$(BUILD)/lint/workloads/%: TIDY_INCLUDES = $(WORKLOAD_INCLUDES)

# The analyzer's default budget of 225,000 states per function triples the time of a run.
TIDY_BUDGET := -Xclang -analyzer-config -Xclang max-nodes=10000

$(BUILD)/lint/%.c.ok: %.c .clang-tidy
	$(call step,TIDY) clang-tidy --quiet $< -- $(LANGUAGE) $(WARNINGS) $(TIDY_INCLUDES) \
		$(TIDY_BUDGET) -fno-caret-diagnostics && \
		$(CC) $(LANGUAGE) $(TIDY_INCLUDES) -MM -MP -MT $@ -MF $@.d $< && touch $@

-include $(shell find $(BUILD)/lint -name '*.d' 2>/dev/null)

.PHONY: lint format

lint:
	@ci/install-deps build test lint
	@clang-format --dry-run --Werror $(FILES)
	@ci/check-layers
	@shellcheck --external-sources $(ALL_SCRIPTS)
	@flake8 --max-line-length 100 $(ALL_PYTHON)
	@mypy --strict --scripts-are-modules --no-error-summary --cache-dir $(BUILD)/mypy $(ALL_PYTHON)
	@$(if $(TIDY_FILES),$(MAKE) $(PARALLEL) -k -s $(TIDY_FILES:%=$(BUILD)/lint/%.ok))

format:
	@clang-format -i $(FILES)
