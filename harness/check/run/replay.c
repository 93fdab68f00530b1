#include "check/run/replay.h"

#include "base/escape.h"
#include "base/memory.h"
#include "check/privacy/mask.h"
#include "check/privacy/suite_copy.h"
#include "check/results/entry.h"
#include "check/results/results.h"
#include "input/json_fields.h"

#include <errno.h>
#include <string.h>

int describe_suites(const struct suite_set *suites, const struct secrets *secrets,
		    const char *folder, json_t *described, struct lm_error *err)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < suites->count; i++) {
		const struct suite *suite = suites->suites[i];
		AUTOFREE char *file = suite->bundled ? NULL : realpath(suite->path, NULL);
		AUTOFREE char *copy = NULL;
		json_t *entry;

		if (folder && !suite->bundled) {
			AUTOFREE char *path = NULL;

			copy = xasprintf(READINGS_FOLDER "/suite=%zu.yaml", i + 1);
			path = xasprintf("%s/%s", folder, copy);
			ret = suite_copy_write(suite, secrets, path, err);
		}
		entry = json_pack("{s:o, s:o, s:b, s:o, s:o}", "name", json_text(suite->name),
				  "description", json_text(suite->description), "bundled",
				  suite->bundled, "file", json_text(file), "copy", json_text(copy));
		mask_member(secrets, entry, "description");
		json_array_append_new(described, entry);
	}
	return ret;
}

int replay_load(const char *folder, json_t **saved, struct lm_error *err)
{
	int ret = results_load(folder, saved, err);

	if (!ret && json_object_get(*saved, "replay_of"))
		return LM_FAIL(err, -EINVAL,
			       "%s holds a replay, which has no readings; replay %s instead",
			       folder, string_at(*saved, "replay_of"));
	return ret;
}

int replay_add_suites(const char *folder, const json_t *saved, struct suite_set *suites,
		      struct lm_error *err)
{
	json_t *suite;
	size_t index;

	json_array_foreach(json_object_get(saved, "suites"), index, suite) {
		AUTOFREE char *copy = xasprintf("%s/%s", folder, string_at(suite, "copy"));
		const char *name = string_at(suite, "file");
		int ret;

		if (json_is_true(json_object_get(suite, "bundled")))
			name = string_at(suite, "name");
		else if (access(name, R_OK))
			name = copy;
		ret = suite_set_add(suites, name, err);
		if (ret)
			return ret;
	}
	return 0;
}

json_t *replay_results_new(const char *folder, const json_t *saved)
{
	const char *origin = string_at(saved, "origin");
	AUTOFREE char *path = realpath(folder, NULL);
	json_t *results;

	/* What measured no machine at first does not come to by being replayed. */
	if (strcmp(origin, "generated") != 0 && strcmp(origin, "fixture") != 0 &&
	    strcmp(origin, "staged") != 0)
		origin = "replay";
	results = results_new(json_incref(json_object_get(saved, "machine")), origin);
	json_object_set_new(results, "replay_of", json_text(path ?: folder));
	copy_member(results, saved, "kernel_log");
	return results;
}
