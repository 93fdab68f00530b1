/* The heap objects that a recording of the timer source describes. */
#ifndef LM_C2C_HEAP_OBJECTS_H
#define LM_C2C_HEAP_OBJECTS_H

#include "c2c/passes/aggregate.h"

struct lm_recorded_object {
	uint64_t number;
	uint64_t start;
	uint64_t size;
	struct lm_site **callers; /* their return addresses, the nearest first */
	size_t caller_count;
	struct lm_named_object *named; /* once it is published */
};

/* Keeps the object that @sample describes, if it does. */
int lm_c2c_note_heap_object(struct lm_c2c *c2c, const struct lm_sample *sample);

#endif
