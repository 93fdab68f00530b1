/* The names that a compiler in a process gives its code, in /tmp/perf-PID.map. */
#ifndef LM_SYMBOL_PERF_MAP_H
#define LM_SYMBOL_PERF_MAP_H

#include "symbol/resolver.h"

/* The function around @address, or NULL. A process's file is read when it is first needed. */
struct lm_symbol_entry *lm_perf_map_find(struct lm_resolver *resolver, pid_t pid, uint64_t address);
void lm_perf_maps_release(struct lm_table *maps);

#endif
