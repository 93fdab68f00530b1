# The program of the abi suite. It stands among the workloads, and carries its own sources, from
# which it cuts reproducers.

# In the order in which one file can hold them.
ABI_HEADERS := include/old_headers.h \
	$(patsubst %,abi/rig/%.h,attr check machine event ring task clock source stage signals \
	runner) $(wildcard abi/checks/*.h abi/numa/*.h)
ABI_PARTS := $(sort $(wildcard abi/rig/*.c abi/checks/*.c abi/numa/*.c abi/numa/checks/*.c))
ABI_EMBEDDED := $(BUILD)/objects/abi/sources.txt
ABI_INCLUDES := -Iabi -Iinclude -DSOURCES='"$(ABI_EMBEDDED)"'

$(ABI_EMBEDDED): $(ABI_HEADERS) $(ABI_PARTS) $(LINKER_SETTINGS)
	$(call step,JOIN) awk 'FNR == 1 { print "@" FILENAME } { print }' $(filter %.c %.h,$^) >$@

$(BUILD)/objects/abi/reproducer.o: $(ABI_EMBEDDED)

# Built as plain `cc` builds a reproducer, so that the two behave alike.
$(BUILD)/objects/abi/%.o: abi/%.c $(COMPILER_SETTINGS) | $(BUILD)/dependencies-found
	$(call step,CC) $(CC) $(LANGUAGE) $(WARNINGS) $(ABI_INCLUDES) $(CPPFLAGS) $(CFLAGS) -O0 \
		-U_FORTIFY_SOURCE -fno-omit-frame-pointer -MMD -MP -c $< -o $@

$(BUILD)/workloads/abi: $(call objects,$(wildcard abi/*.c) $(ABI_PARTS)) $(LINKER_SETTINGS)
	$(call step,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^)

$(BUILD)/lint/abi/%: TIDY_INCLUDES = $(ABI_INCLUDES)

# Rewrites the end of docs/abi.md from the checks' promises.
.PHONY: abi-coverage
abi-coverage: $(BUILD)/workloads/abi
	@{ sed '/^## Coverage$$/,$$d' docs/abi.md && abi/coverage table $<; } \
		>$(BUILD)/abi.md && mv $(BUILD)/abi.md docs/abi.md
