# The benchmark, the live trials of its and compare's verdicts, and the page of figures that it feeds.

.PHONY: bench bench-build bench-trial compare-trial performance-page

bench-build:
	@ci/install-deps build bench
	@$(MAKE) $(PARALLEL) all

bench: bench-build
	$(PROGRAM) bench --out results/latest $(ARGS)

bench-trial: bench-build
	harness/commands/bench/trial $(PROGRAM) $(ARGS)

compare-trial: all
	harness/commands/compare/trial $(PROGRAM) $(ARGS)

# Makes the last `make bench` the reference run, and puts its figures in the manual. The kernel's
# command line is left out: it can name things that are private to a host.
RUN ?= results/latest/bench.json
performance-page: all
	$(PROGRAM) bench --replay $(RUN) --out $(BUILD)/reference >/dev/null
	harness/commands/bench/page $(BUILD)/reference docs/performance.md
	mkdir -p results/reference
	sed '/^    "cmdline": /d' $(BUILD)/reference/bench.json >results/reference/bench.json
