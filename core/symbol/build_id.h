/* Build ids. Those made here are padded with zeros. */
#ifndef LM_SYMBOL_BUILD_ID_H
#define LM_SYMBOL_BUILD_ID_H

#include <linesman/record.h>

/* Keeps as much as a recording can hold. */
struct lm_build_id lm_build_id_from(const void *bytes, size_t size);

/* Old recordings pad short ids to 20 bytes, so trailing zeros do not count. None equals none. */
bool lm_build_id_equal(const struct lm_build_id *a, const struct lm_build_id *b);

struct lm_build_id_text {
	char text[2 * LM_BUILD_ID_LIMIT + 1];
};

/* In hex, or "none". */
struct lm_build_id_text lm_build_id_text(const struct lm_build_id *id);

/* From /sys/kernel/notes. Its size is 0 when that cannot be read. */
struct lm_build_id lm_running_kernel_build_id(const struct lm_context *context);

/* The same for the module whose @name is given in brackets. */
struct lm_build_id lm_loaded_module_build_id(const struct lm_context *context, const char *name);

#endif
