#include "check/results/salvage.h"

#include "base/escape.h"
#include "base/memory.h"
#include "check/privacy/mask.h"
#include "check/results/entry.h"
#include "check/results/results.h"
#include "recorder/command_output.h"

#include <errno.h>

int salvage_results(const char *folder, const char *reason, const char *console_log,
		    const struct secrets *secrets, json_t **salvaged, struct lm_error *err)
{
	json_t *results = NULL, *checks, *entry;
	int ret = results_load(folder, &results, err);

	if (ret && ret != -ENOENT)
		return ret;
	if (ret)
		results = results_new(
			json_pack("{s:s, s:s}", "kernel", "unknown", "cpu", "unknown"), "live");
	checks = json_object_get(results, "checks");
	entry = json_array_get(checks, json_array_size(checks) - 1);
	if (!json_object_get(entry, "running")) {
		entry = entry_new("machine", "runs-to-the-end", "kernel");
		json_array_append_new(checks, entry);
	}
	entry_set_status(entry, STATUS_ERROR, "%s%s%s", reason,
			 console_log ? "; the console log is " : "", console_log ?: "");
	if (console_log) {
		AUTOFREE char *tail = command_output_tail(console_log);

		json_object_set_new(entry, "output", json_text(tail));
		mask_member(secrets, entry, "output");
	}
	json_object_set_new(results, "complete", json_false());
	results_conclude(results);
	*salvaged = results;
	return 0;
}
