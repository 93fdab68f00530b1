#include "commands/c2c_report/remedy.h"

#include "base/memory.h"

#include <string.h>

/* For "table[1].a" and "table[2].b", the length of "table". 0 unless they differ in an index. */
static size_t array_name_length(const char *one, const char *other)
{
	size_t bracket = 0;

	for (size_t i = 0; one[i] && one[i] == other[i]; i++) {
		if (one[i] == '[' || one[i] == ']')
			bracket = one[i] == '[' ? i : 0;
	}
	return bracket;
}

/* "*count" and "sums[]" are named for a pointer, and "struct s.a[]" lacks its index. */
static bool has_known_place(const struct lm_c2c_access *access)
{
	return access && access->field && access->field[0] != '*' && !strstr(access->field, "[]");
}

char *separation_remedy(const struct lm_c2c_access *one, const struct lm_c2c_access *other,
			unsigned int line_size)
{
	bool placed = has_known_place(one) && has_known_place(other);
	size_t array = placed ? array_name_length(one->field, other->field) : 0;

	if (placed && !strcmp(one->object, other->object) &&
	    one->object_offset != other->object_offset)
		return xasprintf("put neighbouring `%s` objects on separate cache lines: align the "
				 "type and its allocation to %u bytes",
				 one->object, line_size);
	if (!placed || !strcmp(one->field, other->field))
		return xasprintf("put each thread's data on a separate cache line: align and pad "
				 "it to %u bytes",
				 line_size);
	if (array)
		return xasprintf(
			"put the elements of `%.*s` on separate cache lines: pad each to %u bytes",
			(int)array, one->field, line_size);
	return xasprintf("put `%s` and `%s` on separate cache lines, as alignas(%u) does",
			 (one->offset < other->offset ? one : other)->field,
			 (one->offset < other->offset ? other : one)->field, line_size);
}
