/* A check lies over the checks of which it is a variant, and those over the suite's defaults. */
#ifndef LINESMAN_CHECK_SUITE_LAYERS_H
#define LINESMAN_CHECK_SUITE_LAYERS_H

#include "input/yaml_tree.h"

enum layer {
	LAYER_CONTROL,
	LAYER_CHECK,
	LAYER_PARENT, /* and then its own parents */
	LAYER_DEFAULTS = LAYER_PARENT + 8,
	LAYER_COUNT,
};

/* The mappings in which a key is looked up, in that order. Any may be NULL. */
struct layers {
	const struct tree *maps[LAYER_COUNT];
};

/* The value of @key in the first layer from @first outwards that has it, or NULL. */
static inline const struct tree *layers_get_from(const struct layers *layers, int first,
						 const char *key)
{
	const struct tree *found = NULL;

	for (int layer = first; !found && layer < LAYER_COUNT; layer++)
		found = tree_get(layers->maps[layer], key);
	return found;
}

static inline const struct tree *layers_get(const struct layers *layers, const char *key)
{
	return layers_get_from(layers, 0, key);
}

#endif
