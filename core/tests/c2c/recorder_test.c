/* The recorder as a library user meets it. `c2c record` has the tests of its sources and options.
 */
#include "support/run.h"
#include "support/sampling.h"
#include "support/scratch.h"

#include <linesman/c2c_recorder.h>

#include <criterion/criterion.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define FIND(...) RUN(build_path("examples/find_false_sharing"), __VA_ARGS__)

static void need_timer(void)
{
	need_event(page_fault_attr());
}

/* Other work can keep the workload's threads apart, and the example must then say so. */
static struct run find_in_workload(const char *padded)
{
	struct run run;

	need_timer();
	run = FIND(build_path("workloads/sharing"), "atomic-writers", padded);
	if (strstr(run.out, "hardly ever ran at once") || strstr(run.out, "the command failed")) {
		assert_status(run, 2);
		cr_skip_test("the workload needs two idle CPUs");
	}
	return run;
}

Test(c2c_recorder, the_example_names_the_fields_that_are_falsely_shared)
{
	struct run run = find_in_workload("padded=0");

	assert_status(run, 1);
	assert_contains(run.out, "false sharing on counters");
	assert_contains(run.out, "+8 counters.words[1], written at sharing.c:");
}

Test(c2c_recorder, the_example_finds_none_in_the_padded_twin)
{
	struct run run = find_in_workload("padded=1");

	assert_status(run, 0);
	assert_contains(run.out, "no false sharing");
}

Test(c2c_recorder, the_example_does_not_clear_what_it_hardly_saw)
{
	need_timer();
	assert_contains(FIND("true").out, "cannot tell: the run was too short");
	assert_contains(FIND("false").out, "cannot tell: the command failed");
	assert_contains(FIND("./absent").err, "absent");
	cr_assert_eq(FIND("true").status, 2);
}

Test(c2c_recorder, the_manuals_program_gives_a_verdict)
{
	need_timer();
	cr_assert_str_eq(RUN(build_path("examples/verdict"), "true").out,
			 "inconclusive; lines with false sharing: 0\n");
}

Test(c2c_recorder, a_private_recording_goes_with_its_recorder)
{
	LM_OPTIONS(lm_target_options, command, .command = (char *[]){ "true", NULL });
	LM_OPTIONS(lm_c2c_recorder_options, options, .source = LM_C2C_WITH_TIMER);
	struct lm_context *context = live_context();
	char *folder = scratch_path("tmp/");
	struct lm_c2c_recorder *recorder;
	struct lm_target *target;
	struct lm_error err;
	struct lm_c2c *c2c;

	need_timer();
	setenv("TMPDIR", folder, true);
	assert_ok(lm_target_open(context, &command, &target, &err));
	assert_ok(lm_c2c_recorder_new(context, target, &options, &recorder, &err));
	cr_assert_eq(lm_c2c_recorder_read(recorder, NULL, &c2c, &err), -EINVAL);
	assert_ok(lm_c2c_recorder_run(recorder, &err));
	cr_assert_eq(lm_c2c_recorder_run(recorder, &err), -EINVAL);
	assert_ok(lm_c2c_recorder_read(recorder, NULL, &c2c, &err));
	cr_assert(rmdir(folder) && errno == ENOTEMPTY);
	lm_c2c_recorder_free(recorder);
	cr_assert_eq(rmdir(folder), 0);
	cr_assert_eq(lm_c2c_totals(c2c)->evidence, LM_C2C_INFERRED);
	cr_assert_eq(lm_c2c_verdict(c2c)->outcome, LM_C2C_INCONCLUSIVE);
	lm_c2c_free(c2c);
	lm_target_free(target);
}
