# libFuzzer, with ASan and UBSan, on each of core/tests/fuzz/NAME.c and harness/tests/fuzz/NAME.c.
#
#   make fuzz [FUZZ='NAME ...'] [FUZZ_SECONDS=30] [FUZZ_ARGS='libFuzzer flags']
#
# Beside a target, NAME.dict is its dictionary and the folder NAME.seeds has its first inputs. It may
# also write some into $LINESMAN_FUZZ_CORPUS when it starts. What a run finds stays in
# build/fuzz/corpus/NAME for the next, and an input that fails is saved as build/fuzz/NAME-*.

FUZZ_SOURCES := $(wildcard core/tests/fuzz/*.c harness/tests/fuzz/*.c)
FUZZ ?= $(basename $(notdir $(FUZZ_SOURCES)))
FUZZ_SECONDS ?= 30
FUZZ_CC ?= clang
# Long inputs slow every run, and only a program needs to be long.
FUZZ_SIZE_LIMIT := 20480
fuzz-run-binaries: FUZZ_SIZE_LIMIT := 131072

# First inputs from elsewhere: real recordings, if there are any, programs of the tests, and suites.
FUZZ_SEEDS_perf_data = $(if $(LINESMAN_TEST_DATA),$(wildcard $(LINESMAN_TEST_DATA)/corpus))
FUZZ_SEEDS_suite = suites
FUZZ_SEEDS_binaries = $(BUILD)/fuzz/tests/programs

fuzz_source = $(or $(basename $(filter %/$(1).c,$(FUZZ_SOURCES))), \
	$(error there is no fuzz target '$(1)'; there are $(basename $(notdir $(FUZZ_SOURCES)))))
fuzz_make = $(MAKE) $(1) BUILD=$(BUILD)/fuzz CC=$(FUZZ_CC) CFLAGS='-O1 -g' \
	INSTRUMENT='$(SANITIZERS) -fsanitize=fuzzer-no-link'

.PHONY: fuzz fuzz-build

fuzz-build:
	@ci/install-deps build fuzz
	+@$(call fuzz_make,$(PARALLEL) $(foreach name,$(FUZZ), \
		$(BUILD)/fuzz/fuzzers/$(call fuzz_source,$(name))))

fuzz: $(FUZZ:%=fuzz-run-%)

# ASan's usual quarantine of 256 MiB makes nearly every allocation a page fault.
fuzz-run-%: export ASAN_OPTIONS ?= quarantine_size_mb=16
fuzz-run-%: fuzz-build
	@mkdir -p $(BUILD)/fuzz/corpus/$*
	@LINESMAN_FUZZ_CORPUS=$(BUILD)/fuzz/corpus/$* $(BUILD)/fuzz/fuzzers/$(call fuzz_source,$*) \
		-max_total_time=$(FUZZ_SECONDS) -timeout=10 -malloc_limit_mb=512 \
		-max_len=$(FUZZ_SIZE_LIMIT) -artifact_prefix=$(BUILD)/fuzz/$*- \
		$(addprefix -dict=,$(wildcard $(call fuzz_source,$*).dict)) $(FUZZ_ARGS) \
		$(BUILD)/fuzz/corpus/$* $(wildcard $(call fuzz_source,$*).seeds) $(FUZZ_SEEDS_$*) \
		>$(BUILD)/fuzz/$*.log 2>&1 || { tail -n 80 $(BUILD)/fuzz/$*.log; exit 1; }
	@printf '  %-6s %s: %s\n' FUZZ $* "$$(grep '^Done' $(BUILD)/fuzz/$*.log)"

# The rest is for the instrumented build that fuzz-build starts.

link_fuzzer = $(call step,LINK) $(CC) $(CFLAGS) $(INSTRUMENT) -fsanitize=fuzzer $(LDFLAGS) -o $@ \
	$(filter %.o,$^) $(filter %.a,$^)

# Suggesting a name compares it with every other, which is slow and tells a fuzzer nothing.
$(BUILD)/objects/core/base/text.o: override INSTRUMENT := \
	$(filter-out -fsanitize=fuzzer-no-link,$(INSTRUMENT))

FUZZ_SUPPORT := $(call objects,$(wildcard core/tests/fuzz/support/*.c)) $(STATIC_LIBRARY)

$(BUILD)/fuzzers/core/%: $(BUILD)/objects/core/%.o $(FUZZ_SUPPORT)
	$(link_fuzzer) $(CORE_LIBS)

# Every object is linked, since nothing refers to those that only register a probe.
$(BUILD)/fuzzers/harness/%: $(BUILD)/objects/harness/%.o \
		$(filter-out %/cli/main.o,$(HARNESS_OBJECTS)) $(FUZZ_SUPPORT)
	$(link_fuzzer) $(HARNESS_LIBS)

$(BUILD)/fuzzers/core/tests/fuzz/perf_data: $(call objects,core/tests/record/specimen.c)
$(BUILD)/fuzzers/core/tests/fuzz/reports: $(call objects,$(wildcard core/tests/support/generator*.c))
$(BUILD)/fuzzers/core/tests/fuzz/binaries: | $(addprefix $(BUILD)/tests/programs/,named_objects \
	named_classes)
