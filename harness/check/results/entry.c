#include "check/results/entry.h"

#include "base/escape.h"
#include "base/memory.h"
#include "check/suite/expectation.h"
#include "input/json_fields.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

const char *status_name(enum status status)
{
	static const char *const names[STATUS_COUNT] = { "pass", "fail", "skip", "inconclusive",
							 "error" };

	return names[status];
}

json_t *entry_new(const char *suite, const char *name, const char *evidence)
{
	return json_pack("{s:o, s:o, s:o, s:s, s:s, s:n, s:n, s:i, s:{}, s:{}, s:{}, s:[]}",
			 "suite", json_text(suite), "name", json_text(name), "check",
			 json_text(name), "status", status_name(STATUS_ERROR), "evidence", evidence,
			 "reason", "known", "seconds", 0, "metrics", "samples", "metric_info",
			 "expectations");
}

enum status entry_status(const json_t *entry)
{
	enum status status = STATUS_PASS;

	while (status < STATUS_ERROR && !string_is(entry, "status", status_name(status)))
		status++;
	return status;
}

void entry_pass(json_t *entry)
{
	json_object_set_new(entry, "status", json_string(status_name(STATUS_PASS)));
	json_object_set_new(entry, "reason", json_null());
}

void entry_set_status(json_t *entry, enum status status, const char *reason_format, ...)
{
	char reason[4096];
	va_list arguments;

	va_start(arguments, reason_format);
	vsnprintf(reason, sizeof(reason), reason_format, arguments);
	va_end(arguments);
	json_object_set_new(entry, "status", json_string(status_name(status)));
	json_object_set_new(entry, "reason", json_text(reason));
}

bool entry_has_verdict(const json_t *entry)
{
	return entry_status(entry) == STATUS_PASS || entry_status(entry) == STATUS_FAIL;
}

bool entry_uses_perf_events(const json_t *entry)
{
	return json_is_true(json_object_get(entry, "perf_events"));
}

size_t entry_count_repeats(const json_t *entry, enum status status)
{
	size_t count = 0, index;
	json_t *repeat;

	json_array_foreach(json_object_get(entry, "repeats"), index, repeat)
		count += strcmp(json_string_value(repeat) ?: "", status_name(status)) == 0;
	return count;
}

bool entry_is_known(const json_t *entry)
{
	return json_is_string(json_object_get(entry, "known"));
}

char *entry_headline(const json_t *entry)
{
	const json_t *first = json_array_get(json_object_get(entry, "expectations"), 0);

	if (entry_status(entry) == STATUS_PASS && first)
		return expectation_describe(first);
	return xstrdup(string_at(entry, "reason"));
}

void set_seconds(json_t *object, double seconds)
{
	json_object_set_new(object, "seconds", json_measure(round(seconds * 1000) / 1000));
}

void copy_member(json_t *to, const json_t *from, const char *key)
{
	if (json_object_get(from, key))
		json_object_set(to, key, json_object_get(from, key));
}
