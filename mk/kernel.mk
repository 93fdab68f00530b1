# The scores of docs/kernel-lab.md. TREE=DIR takes a kernel's source in place of Debian's.

LAB_TREE = $(if $(TREE),--tree '$(TREE)')

.PHONY: kernel-score

# The mutants and the coverage are printed even if a written fault was missed.
kernel-score:
	@ci/kernel/lab faults $(LAB_TREE); status=$$?; \
		ci/kernel/lab mutants $(LAB_TREE) $(if $(SEED),--seed $(SEED)) && \
		ci/kernel/lab coverage $(LAB_TREE) && exit $$status
