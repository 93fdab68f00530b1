/* Sets of CPUs for --each-cpu: every CPU alone, or with the partners that a check needs. */
#ifndef LINESMAN_CHECK_RUN_CPU_GROUPS_H
#define LINESMAN_CHECK_RUN_CPU_GROUPS_H

#include <linesman/machine.h>

struct cpu_groups {
	struct lm_cpu_map **groups;
	size_t count;
};

/*
 * Adds a group of @width for each of @cpus: that CPU and its next neighbours, on separate cores; if
 * it can be, behind separate L2 caches and on its own node. A group comes once. Adds none if there
 * are too few cores.
 */
int cpu_groups_add(struct cpu_groups *groups, const struct lm_topology *topology,
		   const struct lm_cpu_map *cpus, size_t width, struct lm_error *err);

/*
 * Moves up to @limit groups that share no core to @first and the places after it, from among those
 * that stand there. Returns the place after the last.
 */
size_t cpu_groups_gather(struct cpu_groups *groups, const struct lm_topology *topology,
			 size_t first, size_t limit);

void cpu_groups_release(struct cpu_groups *groups);

#endif
