/* The recorder as a library user meets it. `c2c record` has the tests of its sources and options.
 */
#include "support/run.h"
#include "support/sampling.h"
#include "support/scratch.h"

#include <linesman/c2c_recorder.h>

#include <criterion/criterion.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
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

/* The kernel detaches at a program that changes our user, or that we may not read. */
static char *privileged_program(void)
{
	char *path = scratch_path("privileged");
	struct statvfs mount;

	cr_assert_eq(RUN("cp", "/bin/true", path).status, 0);
	cr_assert_eq(statvfs(path, &mount), 0);
	if (geteuid() == 0 && (mount.f_flag & ST_NOSUID || prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) ||
			       chown(path, unused_user(), -1)))
		cr_skip_test("no setuid program can be made here");
	cr_assert_eq(chmod(path, S_ISUID | 0111), 0);
	return path;
}

Test(c2c_recorder, a_program_from_which_the_kernel_detaches_is_never_clean)
{
	/* The shell alone gives enough samples for a clean verdict. */
	const char *script = "i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done; $0; true";
	char *program = privileged_program();
	struct run run;

	need_timer();
	run = FIND("sh", "-c", script, program);
	assert_status(run, 2);
	assert_contains(run.out, "cannot tell: the kernel detached");
	run = LINESMAN("c2c", "record", "--", program);
	assert_status(run, 3);
	assert_contains(run.err, "the kernel detached the events");
	cr_assert(!strstr(run.err, "too briefly"), "%s", run.err);
	run = LINESMAN("c2c", "report", "--json");
	assert_contains(run.out, "\"inconclusive\"");
	assert_contains(run.out, "Cannot tell: the kernel detached");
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
