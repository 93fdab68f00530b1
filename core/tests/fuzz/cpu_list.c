/* Arbitrary text as a list of CPUs. What parses must come back the same once formatted. */
#include "fuzz/support/fuzzing.h"
#include "machine/cpu_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTOFREE char *formatted = NULL;
	AUTO(lm_cpu_map) *cpus = NULL;
	AUTO(lm_cpu_map) *again = NULL;
	struct lm_error err;

	if (lm_cpu_map_parse(fuzz_text(data, size), &cpus, &err))
		return 0;
	formatted = lm_cpu_map_text(cpus);
	if (lm_cpu_map_parse(formatted, &again, &err) ||
	    lm_cpu_map_count(again) != lm_cpu_map_count(cpus))
		abort();
	lm_cpu_map_intersect(again, cpus);
	if (lm_cpu_map_count(again) != lm_cpu_map_count(cpus))
		abort();
	return 0;
}
