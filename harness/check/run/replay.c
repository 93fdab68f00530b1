#include "check/run/replay.h"

#include "base/diagnostics.h"
#include "base/escape.h"
#include "base/memory.h"
#include "check/results/entry.h"
#include "check/results/results.h"
#include "input/json_fields.h"
#include "output/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

static bool copy_file(const char *from, const char *to)
{
	AUTOCLOSE int source = open(from, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	AUTO(lm_output) *file = NULL;
	char bytes[8192];
	ssize_t size;

	if (source < 0 || result_file_open(to, &file, NULL))
		return false;
	while ((size = read(source, bytes, sizeof(bytes))) > 0)
		fwrite(bytes, 1, size, lm_output_stream(file));
	return size == 0 && lm_output_commit(file, NULL) == 0;
}

static json_t *keep_copy(const struct suite *suite, const struct results_folder *folder,
			 size_t number)
{
	AUTOFREE char *name = xasprintf(READINGS_FOLDER "/suite=%zu.yaml", number + 1);
	AUTOFREE char *path = xasprintf("%s/%s", folder->path, name);

	return json_text(copy_file(suite->path, path) ? name : NULL);
}

json_t *describe_suites(const struct suite_set *suites, const struct results_folder *folder)
{
	json_t *described = json_array();

	for (size_t i = 0; i < suites->count; i++) {
		const struct suite *suite = suites->suites[i];
		AUTOFREE char *file = suite->bundled ? NULL : realpath(suite->path, NULL);
		bool copied = folder && !folder->temporary && !suite->bundled;

		json_array_append_new(
			described,
			json_pack("{s:o, s:o, s:b, s:o, s:o}", "name", json_text(suite->name),
				  "description", json_text(suite->description), "bundled",
				  suite->bundled, "file", json_text(file), "copy",
				  copied ? keep_copy(suite, folder, i) : json_null()));
	}
	return described;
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

static bool has_check(const struct suite *suite, const char *name)
{
	for (size_t i = 0; i < suite->check_count; i++) {
		if (strcmp(suite->checks[i].name, name) == 0)
			return true;
	}
	return false;
}

void replay_warn_of_lost_checks(const json_t *saved, const struct suite_set *suites)
{
	json_t *entry;
	size_t index;

	json_array_foreach(json_object_get(saved, "checks"), index, entry) {
		for (size_t i = 0; i < suites->count; i++) {
			const struct suite *suite = suites->suites[i];

			if (string_is(entry, "suite", suite->name) &&
			    !has_check(suite, string_at(entry, "check")))
				print_warning("%s/%s (%s) is not replayed: %s has no such check",
					      suite->name, string_at(entry, "name"),
					      string_at(entry, "status"), suite->path);
		}
	}
}

json_t *replay_results_new(const char *folder, const json_t *saved)
{
	const char *origin = string_at(saved, "origin");
	AUTOFREE char *path = realpath(folder, NULL);
	json_t *results;

	/* What measured no machine at first does not come to by being replayed. */
	if (strcmp(origin, "generated") != 0 && strcmp(origin, "fixture") != 0)
		origin = "replay";
	results = results_new(json_incref(json_object_get(saved, "machine")), origin);
	json_object_set_new(results, "replay_of", json_text(path ?: folder));
	copy_member(results, saved, "kernel_log");
	return results;
}
