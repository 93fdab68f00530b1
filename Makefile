# Builds the library, the program and the workloads. The other targets are in mk/.

VERSION := 0.2.0
SOVERSION := 0

$(if $(filter 3.% 4.0 4.1,$(MAKE_VERSION)),$(error The build needs GNU make 4.2, or later))

BUILD ?= build
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g

WARNINGS := -Wall -Wextra -Wshadow -Wvla -Wformat-security -Wmissing-prototypes \
	-Wstrict-prototypes $(if $(WERROR),-Werror)
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -pthread
# On POWER, the kernel's __u64 is otherwise a long, and a long long everywhere else.
LANGUAGE += $(if $(filter powerpc64%,$(shell $(CC) -dumpmachine)),-D__SANE_USERSPACE_TYPES__)

CORE_PACKAGES := libelf libdw libtraceevent libzstd zlib
CORE_PLAIN_LIBS := -lZydis -liberty -ldl -lm -pthread
HARNESS_PACKAGES := jansson yaml-0.1 ncursesw numa

package_libs = $(shell $(PKG_CONFIG) --libs $(1) 2>/dev/null)
PACKAGE_INCLUDES := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I \
	$(CORE_PACKAGES) $(HARNESS_PACKAGES) 2>/dev/null))
CORE_LIBS = $(call package_libs,$(CORE_PACKAGES)) $(CORE_PLAIN_LIBS)
# The browser loads ncurses when it starts.
HARNESS_LIBS = $(call package_libs,$(filter-out ncursesw,$(HARNESS_PACKAGES))) $(CORE_LIBS)
WORKLOAD_LIBS = $(call package_libs,numa) -lm -pthread

# The harness sees only the core's public headers, and the workloads see none of the core.
CORE_INCLUDES := -Iinclude -Icore/include -Icore -DLM_VERSION='"$(VERSION)"' $(PACKAGE_INCLUDES)
HARNESS_INCLUDES := -Iinclude -Icore/include -Iharness $(PACKAGE_INCLUDES)
WORKLOAD_INCLUDES := -Iinclude -Iworkloads

CORE_SOURCES := $(filter-out core/tests/% core/examples/% core/tracker/%, \
	$(wildcard core/*/*.c core/*/*/*.c))
HARNESS_SOURCES := $(filter-out harness/tests/%,$(wildcard harness/*/*.c harness/*/*/*.c))
WORKLOAD_SOURCES := $(wildcard workloads/*.c)
WORKLOAD_SUPPORT_SOURCES := $(wildcard workloads/support/*.c)

objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(1))
TRACKER_IMAGE := $(BUILD)/objects/tracker/tracker_image.o
CORE_OBJECTS := $(call objects,$(CORE_SOURCES)) $(TRACKER_IMAGE)
HARNESS_OBJECTS := $(call objects,$(HARNESS_SOURCES))

PROGRAM := $(BUILD)/linesman
STATIC_LIBRARY := $(BUILD)/liblinesman.a
SHARED_LIBRARY := $(BUILD)/liblinesman.so.$(SOVERSION)
WORKLOADS := $(patsubst workloads/%.c,$(BUILD)/workloads/%,$(WORKLOAD_SOURCES)) $(BUILD)/workloads/abi
DATA := $(patsubst suites/%,$(BUILD)/share/suites/%,$(wildcard suites/*.yaml)) \
	$(patsubst harness/output/%,$(BUILD)/share/%,$(wildcard harness/output/templates/*)) \
	$(patsubst harness/commands/bench/%,$(BUILD)/share/%,$(wildcard harness/commands/bench/cases/*))

# V=1 shows whole commands, and -s nothing.
SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
step = $(if $(V)$(SILENT),,@printf '  %-6s %s\n' $(1) $@;) mkdir -p $(@D);

# Targets that set themselves up build on every CPU unless the user chose a job count.
PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: all check-hw check-vm clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(PROGRAM) $(SHARED_LIBRARY) $(WORKLOADS) $(DATA)
	@rm -f $(LEFTOVERS)

check-hw:
	@ci/install-deps build
	@$(MAKE) $(PARALLEL) all
	$(PROGRAM) check --out results/latest $(ARGS)

check-vm:
	ci/check-vm $(ARGS)

clean:
	rm -rf $(BUILD)

# $(call remember,NAME,TEXT) is a file that changes whenever TEXT does. What is made with TEXT
# depends on it, since make knows only of files and their times.
same = $(and $(findstring <$(1)>,<$(2)>),$(findstring <$(2)>,<$(1)>))
remember = $(BUILD)/settings/$(1)$(if $(call same,$(file <$(BUILD)/settings/$(1)),$(strip $(2))),, \
	$(shell mkdir -p $(BUILD)/settings)$(file >$(BUILD)/settings/$(1),$(strip $(2))))

COMPILER_SETTINGS := $(call remember,compiler,$(CC) $(CXX) $(LANGUAGE) $(WARNINGS) \
	$(PACKAGE_INCLUDES) $(CPPFLAGS) $(CFLAGS) $(INSTRUMENT))
LINKER_SETTINGS := $(call remember,linker,$(AR) $(LDFLAGS) \
	$(sort $(shell find abi core harness workloads -name '*.c')))
$(BUILD)/objects/core/base/version.o: $(call remember,version,$(VERSION))

# Whatever the program finds in these folders it runs, so what no longer has a source must go.
LEFTOVERS := $(filter-out $(DATA) $(WORKLOADS),$(wildcard $(BUILD)/share/*/* $(BUILD)/workloads/*))

# `make clean all` removes these after they were written.
$(BUILD)/settings/%: ;

$(BUILD)/dependencies-found:
	@CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' PKG_CONFIG='$(PKG_CONFIG)' ci/install-deps --check
	@mkdir -p $(@D) && touch $@

$(BUILD)/objects/core/%.o: PART_FLAGS = $(CORE_INCLUDES) -fPIC -fvisibility=hidden \
	-fno-semantic-interposition
$(BUILD)/objects/harness/%.o: PART_FLAGS = $(HARNESS_INCLUDES)

$(BUILD)/objects/%.o: %.c $(COMPILER_SETTINGS) | $(BUILD)/dependencies-found
	$(call step,CC) $(CC) $(LANGUAGE) $(WARNINGS) $(PART_FLAGS) $(CPPFLAGS) $(CFLAGS) \
		$(INSTRUMENT) -MMD -MP -c $< -o $@

# A workload's known answer depends on the code it runs: always optimised, never instrumented,
# and with the debug information from which its objects are named.
$(BUILD)/objects/workloads/%.o: workloads/%.c $(COMPILER_SETTINGS) | $(BUILD)/dependencies-found
	$(call step,CC) $(CC) $(LANGUAGE) $(WARNINGS) $(WORKLOAD_INCLUDES) $(CPPFLAGS) $(CFLAGS) \
		-O2 -g -MMD -MP -c $< -o $@

$(STATIC_LIBRARY): $(CORE_OBJECTS) $(LINKER_SETTINGS)
	$(call step,AR) rm -f $@; $(AR) rcs $@ $(filter %.o,$^)

$(SHARED_LIBRARY): $(CORE_OBJECTS) core/liblinesman.map $(LINKER_SETTINGS)
	$(call step,LINK) $(CC) $(CFLAGS) $(INSTRUMENT) $(LDFLAGS) -shared -Wl,-soname,$(@F) \
		-Wl,--version-script=core/liblinesman.map -o $@ $(CORE_OBJECTS) $(CORE_LIBS)

$(PROGRAM): $(HARNESS_OBJECTS) $(STATIC_LIBRARY)
	$(call step,LINK) $(CC) $(CFLAGS) $(INSTRUMENT) $(LDFLAGS) -o $@ $^ -Wl,--as-needed \
		$(HARNESS_LIBS)

$(BUILD)/objects/workloads/support.a: $(call objects,$(WORKLOAD_SUPPORT_SOURCES)) $(LINKER_SETTINGS)
	$(call step,AR) rm -f $@; $(AR) rcs $@ $(filter %.o,$^)

# Binding at load keeps the dynamic linker's page faults and instructions out of counted regions.
$(BUILD)/workloads/%: $(BUILD)/objects/workloads/%.o $(BUILD)/objects/workloads/support.a
	$(call step,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -Wl,-z,now -o $@ $(filter %.o,$^) \
		$(filter-out %.o,$^) -Wl,--as-needed $(WORKLOAD_LIBS)

# workloads/NAME.c may have more sources in workloads/NAME/.
$(foreach name,$(notdir $(WORKLOADS)),\
	$(eval $(BUILD)/workloads/$(name): $(call objects,$(wildcard workloads/$(name)/*.c))))

$(BUILD)/share/suites/%: suites/%
	$(call step,COPY) cp $< $@
$(BUILD)/share/templates/%: harness/output/templates/%
	$(call step,COPY) cp $< $@
$(BUILD)/share/cases/%: harness/commands/bench/cases/%
	$(call step,COPY) cp $< $@

include $(sort $(wildcard mk/*.mk))
-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
