/* What the memory events need to know of a source beyond the public header. */
#ifndef LM_SAMPLE_MEMORY_SOURCE_H
#define LM_SAMPLE_MEMORY_SOURCE_H

#include "language.h"

#include <linesman/sample.h>

#define LM_PEBS_LEAST_LATENCY 3

DEFINE_AUTO(lm_memory_source);

/* The PMUs that provide @source: one for each kind of core. NULL past the last. */
struct lm_pmu *lm_memory_source_pmu(const struct lm_memory_source *source, size_t index);

bool lm_pmu_is_spe(struct lm_pmu *pmu);

/* Those of @cpus that have @source, or without @served, those that lack it. */
int lm_memory_source_cpus(const struct lm_memory_source *source, const struct lm_cpu_map *cpus,
			  bool served, struct lm_cpu_map **chosen, struct lm_error *err);

/* lm_sampler_add_memory() for a source that has been found, without a word on other CPUs. */
int lm_sampler_add_source(struct lm_sampler *sampler, const struct lm_memory_source *source,
			  const struct lm_memory_options *options, struct lm_error *err);

/*
 * Samples some loads of its own on one of @cpus, or for NULL on any that is allowed, until one has
 * an address and a data source. -ENODATA if none has, -ENXIO if those CPUs lack the source, or else
 * why its events were refused.
 */
int lm_memory_source_try(const struct lm_context *context, const struct lm_memory_source *source,
			 const struct lm_cpu_map *cpus, struct lm_error *err);

#endif
