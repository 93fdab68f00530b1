# The tests of `stat` preload this in place of a PMU.
$(BUILD)/tests/programs/dead_pmu: PROGRAM_FLAGS = -O2 -g -shared -fPIC -ldl
