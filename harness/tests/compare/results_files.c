#include "tests/compare/results_files.h"

#include "support/scratch.h"

#include <criterion/criterion.h>

char *check(const char *name, const char *status)
{
	return text_of("{\"suite\": \"s\", \"name\": \"%s\", \"status\": \"%s\", \"reason\": null, "
		       "\"seconds\": 0.4, \"metrics\": {\"share\": 0.5}}",
		       name, status);
}

char *repeated(const char *name, const char *better, double centre, double step)
{
	return text_of("{\"suite\": \"s\", \"name\": \"%s\", \"status\": \"pass\", "
		       "\"metrics\": {\"m\": %g}, \"samples\": {\"m\": [%g, %g, %g, %g, %g]}, "
		       "\"metric_info\": {\"m\": {\"unit\": \"ns\", \"better\": \"%s\"}}}",
		       name, centre, centre - 2 * step, centre - step, centre, centre + step,
		       centre + 2 * step, better);
}

char *results_on(const char *file, const char *machine, const char *checks)
{
	return scratch_file(file, text_of("{\"format\": \"linesman-results\", \"version\": 1, "
					  "\"machine\": {%s}, \"checks\": [%s, %s]}",
					  machine, check("steady", "pass"), checks));
}

char *results(const char *file, const char *checks)
{
	return results_on(file, "\"hostname\": \"one\"", checks);
}

void assert_text_at(const json_t *document, const char *path, const char *expected)
{
	const char *text = json_string_value(json_at(document, path)) ?: "(none)";

	cr_assert_str_eq(text, expected, "%s is %s, not %s", path, text, expected);
}

struct run compare_checks(const char *before, const char *after)
{
	return LINESMAN("compare", results("a.json", before), results("b.json", after));
}

char *single(const char *unit, double value)
{
	return text_of("{\"suite\": \"s\", \"name\": \"c\", \"status\": \"pass\", "
		       "\"metrics\": {\"m\": %g}, "
		       "\"metric_info\": {\"m\": {\"unit\": \"%s\", \"better\": \"lower\"}}}",
		       value, unit);
}

char *results_with(const char *file, const char *keys, const char *checks)
{
	return scratch_file(file, text_of("{\"format\": \"linesman-results\", \"version\": 1, %s, "
					  "\"checks\": [%s]}",
					  keys, checks));
}

char *results_of_day(int day, const char *host, const char *kernel, const char *checks)
{
	return results_with(text_of("day%d", day),
			    text_of("\"started\": \"2026-03-%02dT03:00:00Z\", \"seconds\": 30, "
				    "\"machine\": {\"hostname\": \"%s\", \"kernel\": \"%s\"}",
				    day, host, kernel),
			    checks);
}
