#include "output/cpu_list.h"

#include "base/memory.h"

char *cpu_list_text(const struct lm_cpu_map *cpus)
{
	size_t size = lm_cpu_map_format(cpus, NULL, 0) + 1;
	char *text = xmalloc(size);

	lm_cpu_map_format(cpus, text, size);
	return text;
}
