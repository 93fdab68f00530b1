/* Finds the valid name nearest to what was typed. Start with `{ .typed = word }`. */
#ifndef LINESMAN_NEAREST_H
#define LINESMAN_NEAREST_H

#include <linesman/base.h>

struct nearest {
	const char *typed;
	const char *name; /* the best so far, or NULL; not a copy */
	unsigned int distance;
};

/* These return whether @name is now the best. */
static inline bool nearest_consider_at(struct nearest *nearest, const char *name,
				       unsigned int distance)
{
	if (nearest->name && distance >= nearest->distance)
		return false;
	nearest->name = name;
	nearest->distance = distance;
	return true;
}

static inline bool nearest_consider(struct nearest *nearest, const char *name)
{
	return nearest_consider_at(nearest, name, lm_name_distance(nearest->typed, name));
}

#endif
