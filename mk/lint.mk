# clang-format and clang-tidy on every C file, and shellcheck on every script.
# FILES='a.c b.h' limits `make lint` and `make format` to those.

ALL_CODE = $(shell find abi core harness include workloads -name '*.[ch]' -o -name '*.cc')
ALL_SCRIPTS = $(shell grep -rlE '^\#!.*(bash|/sh)' .ci abi ci core harness)
FILES ?= $(ALL_CODE)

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
	@$(MAKE) $(PARALLEL) -k -s $(patsubst %,$(BUILD)/lint/%.ok,$(filter %.c,$(FILES)))

format:
	@clang-format -i $(FILES)
