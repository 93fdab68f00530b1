#include "input/id_list.h"

#include "base/diagnostics.h"
#include "base/memory.h"

#include <ctype.h>
#include <limits.h>

int parse_id_list(const char *option, const char *list, pid_t **ids, size_t *count)
{
	for (const char *at = list; at;) {
		char *end;
		long id = strtol(at, &end, 10);

		if (!isdigit((unsigned char)*at) || id < 1 || id > INT_MAX || (*end && *end != ','))
			return FAIL(EXIT_BAD_INPUT,
				    "%s takes ids separated by commas, such as 1234,1240, not '%s'",
				    option, list);
		*APPEND(*ids, *count) = (pid_t)id;
		at = *end ? end + 1 : NULL;
	}
	return EXIT_FINE;
}
