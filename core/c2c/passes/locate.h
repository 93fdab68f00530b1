/* Finds the mappings of an observation that has its two addresses, its pid and its CPU mode. */
#ifndef LM_C2C_LOCATE_H
#define LM_C2C_LOCATE_H

#include "c2c/passes/aggregate.h"

/* Returns whether perf would find the mapping: it looks only on the sample's side of the kernel. */
static inline bool lm_c2c_locate_data(struct lm_c2c *c2c, struct lm_observation *seen)
{
	uint64_t address = seen->access.address;

	seen->data = lm_resolver_find(c2c->resolver, seen->cpumode, seen->pid, address);
	if (seen->data || !c2c->options.by_backing)
		return seen->data;
	seen->data = lm_resolver_find_target(c2c->resolver, seen->cpumode, seen->pid, address);
	return false;
}

/* A skidding sample's mode may be that of the other side, so code is looked for on both. */
static inline bool lm_c2c_locate_code(struct lm_c2c *c2c, struct lm_observation *seen)
{
	uint64_t ip = seen->access.ip;

	seen->code =
		lm_resolver_find(c2c->resolver, seen->cpumode, seen->pid, ip)
			?: lm_resolver_find_target(c2c->resolver, seen->cpumode, seen->pid, ip);
	return seen->code;
}

/* A hardware sample's two mappings, and its class, which depends on them. 0 or -ENOMEM. */
static inline int lm_c2c_locate_sampled(struct lm_c2c *c2c, uint64_t data_source,
					struct lm_observation *seen)
{
	bool mapped = lm_c2c_locate_data(c2c, seen);

	mapped &= lm_c2c_locate_code(c2c, seen);
	seen->class = lm_class_number(&c2c->classes, data_source,
				      (seen->access.address ? LM_SAMPLE_ADDRESSED : 0) |
					      (mapped ? 0 : LM_SAMPLE_UNMAPPED));
	return seen->class < 0 ? -ENOMEM : 0;
}

#endif
