#include "tests/faults/saved_run.h"

#include "check/results/entry.h"
#include "check/results/results.h"
#include "check/run/folder.h"
#include "output/file.h"
#include "support/run.h"
#include "support/scratch.h"

#include <stdarg.h>
#include <string.h>

DEFINE_AUTO(ground_truth);

void state_truth(struct fault_run *run, const char *format, ...)
{
	struct lm_error err;
	va_list arguments;
	char line[8192];

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	assert_ok(ground_truth_add(run->truth, &err, "%s", line));
}

/* Completes @run from @planned and from what its folder holds, and has the row write it. */
static void write_readings(const struct fault *fault, const struct check_run *planned,
			   struct fault_run run)
{
	char *readings_path = text_of("%s/" READINGS_FILE, run.folder);
	char *truth_path = text_of("%s/" TRUTH_FILE, run.folder);
	json_auto_t *readings = json_load_file(readings_path, 0, NULL) ?: json_object();
	AUTO(ground_truth) *truth = NULL;
	struct lm_error err;

	assert_ok(make_folders(run.folder, &err));
	if (ground_truth_load(truth_path, &truth, NULL))
		truth = ground_truth_new();
	run.with = planned->with;
	run.argv = planned->launch.argv;
	run.readings = readings;
	run.truth = truth;
	if (fault->write)
		fault->write(&run);
	unlink(truth_path);
	unlink(readings_path);
	assert_ok(ground_truth_save(truth, truth_path, &err));
	assert_ok(write_json_file(readings_path, readings, &err));
}

static json_t *write_attempt(const char *saved, const struct attempt *attempt, bool faulty)
{
	const struct check *check = attempt->check;
	json_t *entry = entry_new(check->suite->name, check->name, "kernel");
	struct fault_run run = { .faulty = faulty,
				 .data = attempt->fault->data,
				 .folder = text_of("%s/%s", saved, attempt->name) };

	if (attempt->live_folder)
		RUN("cp", "-R", attempt->live_folder, run.folder);
	write_readings(attempt->fault, &check->run, run);
	if (check->has_control) {
		run.control = true;
		run.folder = text_of("%s/control", run.folder);
		write_readings(attempt->fault, &check->control, run);
	}
	entry_pass(entry);
	json_object_set_new(entry, "name", json_string(attempt->name));
	json_object_set_new(entry, "folder", json_string(attempt->name));
	return entry;
}

static json_t *probe_capabilities(const struct fault *fault, bool faulty)
{
	struct run doctor;

	fault->write_machine(faulty, fault->data);
	doctor = RUN("env", text_of("LINESMAN_SYSFS=%s", scratch_path("sys")),
		     text_of("LINESMAN_PROCFS=%s", scratch_path("proc")), build_path("linesman"),
		     "doctor", "--json");
	assert_status(doctor, 0);
	return json_incref(json_at(parse_json(doctor.out), "capabilities"));
}

static json_t *capabilities_of(const struct fault *fault, bool faulty)
{
	json_t *capabilities =
		fault->write_machine ? probe_capabilities(fault, faulty) : json_object();
	const char *listed =
		faulty && fault->faulty_machine ? fault->faulty_machine : fault->machine;

	for (char *rest = listed ? text_of("%s", listed) : NULL; rest;) {
		char *value = strsep(&rest, " ");
		const char *name = strsep(&value, "=");

		json_object_set_new(
			capabilities, name,
			json_pack("{s:i}", "value", value ? (int)strtol(value, NULL, 10) : 1));
	}
	return capabilities;
}

static json_t *suites_of(const struct attempt *attempts, size_t count)
{
	json_t *suites = json_array();

	for (size_t i = 0; i < count; i++) {
		size_t first = 0;

		while (attempts[first].check->suite != attempts[i].check->suite)
			first++;
		if (first == i)
			json_array_append_new(suites, json_pack("{s:s, s:b}", "name",
								attempts[i].check->suite->name,
								"bundled", true));
	}
	return suites;
}

void write_saved_run(const char *folder, const struct attempt *attempts, size_t count, bool faulty)
{
	json_auto_t *results = results_new(
		json_pack("{s:s, s:s}", "kernel", "none", "cpu", "a generated CPU"), "generated");
	struct lm_error err;

	assert_ok(make_folders(folder, &err));
	for (size_t i = 0; i < count; i++)
		json_array_append_new(json_object_get(results, "checks"),
				      write_attempt(folder, &attempts[i], faulty));
	json_object_set_new(results, "suites", suites_of(attempts, count));
	json_object_set_new(results, "capabilities", capabilities_of(attempts->fault, faulty));
	assert_ok(write_json_file(text_of("%s/" RESULTS_FILE, folder), results, &err));
}
