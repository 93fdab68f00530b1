#include "c2c/passes/heap_objects.h"

#include "c2c/passes/count.h"
#include "decode/payload.h"

int lm_c2c_note_heap_object(struct lm_c2c *c2c, const struct lm_sample *sample)
{
	struct lm_recorded_object *object;
	uint32_t number;
	uint64_t size;

	if (!lm_object_decode(sample->raw.data, sample->raw.size, &number, &size))
		return 0;
	object = lm_table_add(&c2c->heap_objects, &(uint64_t){ number });
	if (!object)
		return -ENOMEM;
	*object = (struct lm_recorded_object){
		.number = number,
		.start = sample->address,
		.size = size,
		.callers = lm_c2c_allocate(c2c, sample->callchain_count, sizeof(*object->callers)),
	};
	for (size_t i = 0; object->callers && i < sample->callchain_count; i++) {
		uint64_t ip = sample->callchain[i];
		struct lm_site *site;

		if (ip >= (uint64_t)PERF_CONTEXT_MAX)
			continue;
		site = lm_c2c_site(
			c2c,
			lm_resolver_find(c2c->resolver, PERF_RECORD_MISC_USER, sample->pid, ip), ip,
			false);
		if (!site)
			return -ENOMEM;
		object->callers[object->caller_count++] = site;
	}
	return object->callers ? 0 : -ENOMEM;
}
