#include "check/results/tally.h"

#include "input/json_fields.h"

#include <math.h>

void tally_add(struct status_tally *tally, const json_t *entry)
{
	enum status status = entry_status(entry);

	tally->checks++;
	tally->statuses[status]++;
	tally->known += entry_is_known(entry) && status == STATUS_FAIL;
	tally->unexpected_passes += entry_is_known(entry) && status == STATUS_PASS;
	tally->seconds += fmax(number_at(entry, "seconds"), 0);
}

struct status_tally tally_of(const json_t *entries)
{
	struct status_tally tally = { 0 };

	for (size_t i = 0; i < json_array_size(entries); i++)
		tally_add(&tally, json_array_get(entries, i));
	return tally;
}

json_t *tally_summary(const struct status_tally *tally, size_t not_run)
{
	json_t *summary = json_object();

	for (enum status status = 0; status < STATUS_COUNT; status++)
		json_object_set_new(summary, status_name(status),
				    json_integer(tally->statuses[status]));
	json_object_set_new(summary, "known", json_integer(tally->known));
	json_object_set_new(summary, "unexpected_pass", json_integer(tally->unexpected_passes));
	json_object_set_new(summary, "not_run", json_integer(not_run));
	return summary;
}
