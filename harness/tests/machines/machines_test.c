/*
 * Results folders from machines with a PMU, as fixtures: each folder beside this file is judged
 * again, and its machine.json stands in for /proc, /sys and the kernel's drivers.
 */
#include "input/json_fields.h"
#include "support/machines.h"
#include "support/run.h"
#include "support/sampling.h"
#include "support/scratch.h"

#include <criterion/criterion.h>
#include <glob.h>
#include <string.h>

static struct lm_error err;
static const json_t *snapshot;
static size_t answered;

static uint64_t field_of(const json_t *opening, const char *key)
{
	const json_t *value = json_object_get(opening, key);

	return json_is_string(value) ? strtoull(json_string_value(value), NULL, 0)
				     : (uint64_t)json_integer_value(value);
}

/* config1 holds the load latency, which a trial and a check choose differently. */
static bool is_opening_of(const json_t *opening, const struct perf_event_attr *attr, pid_t pid,
			  int group_fd)
{
	return field_of(opening, "type") == attr->type &&
	       field_of(opening, "config") == attr->config &&
	       field_of(opening, "config2") == attr->config2 &&
	       field_of(opening, "precise_ip") == attr->precise_ip &&
	       json_is_true(json_object_get(opening, "whole_cpu")) == (pid == -1) &&
	       json_is_true(json_object_get(opening, "in_group")) == (group_fd >= 0);
}

/* Answers as that kernel did. A dummy stands for an event that it granted. */
static int open_as_saved(void *user, struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
			 unsigned long flags)
{
	struct perf_event_attr dummy = { .size = sizeof(dummy),
					 .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_DUMMY,
					 .exclude_kernel = 1,
					 .use_clockid = attr->use_clockid,
					 .clockid = attr->clockid };
	int error = attr->type == PERF_TYPE_SOFTWARE ? 0 : -1;
	const json_t *opening;
	size_t index;

	(void)user, (void)cpu;
	json_array_foreach(json_object_get(snapshot, "openings"), index, opening) {
		if (error && is_opening_of(opening, attr, pid, group_fd))
			error = (int)field_of(opening, "errno");
	}
	cr_assert(error >= 0, "that machine was never asked for event %u:%llx at precision %d",
		  attr->type, attr->config, attr->precise_ip);
	answered += attr->type != PERF_TYPE_SOFTWARE;
	return error ? -error : lm_context_open_event(live_context(), &dummy, 0, -1, -1, flags);
}

static struct lm_context *stand_in_for(const char *folder, const char *name)
{
	LM_OPTIONS(lm_context_options, options, .procfs = scratch_path("%s/proc", name),
		   .sysfs = scratch_path("%s/sys", name), .perf_event_open = open_as_saved);
	struct lm_context *context;
	const char *path;
	json_t *text;

	snapshot = parse_json(read_file(text_of("%s/readings/machine.json", folder), NULL));
	json_object_foreach(json_object_get(snapshot, "files"), path, text)
		scratch_file(text_of("%s%s", name, path), text_of("%s\n", json_string_value(text)));
	assert_ok(lm_context_new(&options, &context, &err));
	return keep(context);
}

static void expect_same_statuses(const char *folder, const char *name)
{
	const json_t *before = parse_json(read_file(text_of("%s/results.json", folder), NULL));
	const char *again = scratch_path("%s/again", name);
	json_t *saved, *entry, *after;
	size_t i, j;

	LINESMAN("check", "--replay", folder, "--out", again);
	after = parse_json(read_file(text_of("%s/results.json", again), NULL));
	json_array_foreach(json_object_get(before, "checks"), i, saved) {
		json_array_foreach(json_object_get(after, "checks"), j, entry) {
			if (string_is(entry, "suite", string_at(saved, "suite")) &&
			    string_is(entry, "name", string_at(saved, "name")))
				cr_expect_str_eq(string_at(entry, "status"),
						 string_at(saved, "status"), "%s: %s is now %s",
						 name, string_at(saved, "name"),
						 string_at(entry, "status"));
		}
	}
}

/* Returns the name of its memory source, whose loads must open as they did; or "". */
static const char *expect_same_machine(const char *folder)
{
	const char *name = text_of("fixture-of-%s", strrchr(folder, '/') + 1);
	struct lm_context *context = stand_in_for(folder, name);
	LM_OPTIONS(lm_memory_options, loads, .no_stores = true, .user_only = true);
	struct lm_memory_source *source;
	struct sampling *sampling;

	expect_same_statuses(folder, name);
	if (lm_memory_source_find(context, &source, NULL))
		return "";
	loads.no_stores = source->kind != LM_MEMORY_IBS;
	name = source->name;
	lm_memory_source_free(source);
	answered = 0;
	sampling = sampling_new(context, (char *const[]){ "true", NULL },
				(struct lm_sampler_options){ 0 });
	assert_ok(lm_sampler_add_memory(sampling->sampler, &loads, &err));
	/* It ends with the kernel's refusal, or else where the dummies are to share a ring. */
	lm_sampler_open(sampling->sampler, &err);
	cr_expect(answered > 0, "%s: %s", folder, err.message);
	return name;
}

Test(machines, a_results_folder_stands_in_for_its_machine)
{
	need_event(page_fault_attr());
	write_fixture_machine(FIXTURE_SAPPHIRE_RAPIDS);
	RUN("env", text_of("LINESMAN_SYSFS=%s", scratch_path("sys")), build_path("linesman"),
	    "check", "sharing", "--filter", "memory-trial", "--out", scratch_path("out"));
	cr_assert_str_eq(expect_same_machine(scratch_path("out")), "Intel PEBS");
	assert_matches_schema(read_file(scratch_path("out/readings/machine.json"), NULL),
			      "machine");
	cr_assert_eq(field_of(json_at((json_t *)snapshot, "openings/0"), "config"), 0x8203);
}

Test(machines, each_contributed_machine_is_judged_and_driven_as_it_was)
{
	glob_t found;

	if (glob(source_path("harness/tests/machines/*/results.json"), 0, NULL, &found))
		cr_skip_test("no run on a machine with a PMU has been contributed");
	for (size_t i = 0; i < found.gl_pathc; i++) {
		*strrchr(found.gl_pathv[i], '/') = '\0';
		expect_same_machine(found.gl_pathv[i]);
	}
	globfree(&found);
}
