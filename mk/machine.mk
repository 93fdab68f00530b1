# The machine suite's bandwidth against likwid-bench's. ARGS picks operations.

.PHONY: bandwidth-trial

bandwidth-trial:
	@ci/install-deps build bandwidth
	@$(MAKE) $(PARALLEL) all
	ci/check-bandwidth $(BUILD)/workloads/bandwidth $(ARGS)
