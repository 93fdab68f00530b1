/* What the rest of the core needs of CPU maps beyond the public header. */
#ifndef LM_MACHINE_CPU_MAP_H
#define LM_MACHINE_CPU_MAP_H

#include "language.h"

#include <linesman/machine.h>

struct lm_cpu_map {
	struct lm_cpu *cpus; /* ascending */
	size_t count;
	size_t capacity;
};

DEFINE_AUTO(lm_cpu_map);

/* Parses the list in a file under /sys. */
int lm_cpu_map_read(const struct lm_context *context, const char *folder, const char *file,
		    struct lm_cpu_map **map, struct lm_error *err);

/* The whole of what lm_cpu_map_format() writes, or NULL when out of memory. Free it with free(). */
char *lm_cpu_map_text(const struct lm_cpu_map *map);

#endif
