#include "tests/names/named.h"

#include "support/scratch.h"

#include <criterion/criterion.h>
#include <string.h>

struct run record_words(const char *const *argv)
{
	struct run run = run_program(argv);

	if (run.status == 3)
		cr_skip_test("%s", run.err);
	assert_status(run, 0);
	return run;
}

json_t *report_of_all_lines(void)
{
	struct run run = LINESMAN("c2c", "report", "--json", "--show-all");

	assert_status(run, 0);
	return parse_json(run.out);
}

const char *text_in(const json_t *document, const char *path)
{
	return json_string_value(json_at(document, path)) ?: "";
}

static double cost_of(const json_t *access)
{
	return json_number_value(json_object_get(access, "cpu_seconds"));
}

json_t *find_access(const json_t *report, const char *key, const char *text)
{
	json_t *line, *access, *found = NULL;
	size_t i, j;

	json_array_foreach(json_object_get(report, "lines"), i, line) {
		json_array_foreach(json_object_get(line, "accesses"), j, access) {
			if (!strcmp(text_in(access, key), text) &&
			    (!found || cost_of(access) > cost_of(found)))
				found = access;
		}
	}
	return found;
}

json_t *expect_access(const json_t *report, const char *key, const char *text)
{
	json_t *access = find_access(report, key, text);

	cr_assert(access, "no access has the %s '%s'", key, text);
	return access;
}
