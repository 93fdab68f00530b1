#include "check/run/wave.h"

#include "base/memory.h"
#include "check/results/entry.h"
#include "check/run/supervisor.h"
#include "check/run/verdict.h"
#include "machine/kernel_log.h"

#include <math.h>

struct member {
	const struct execution *execution;
	const struct step *step;
	json_t *entry;
	struct supervised child;
	bool started;
	json_t *answer; /* the completed entry */
};

static json_t *work(const void *user)
{
	const struct member *member = user;
	struct execution execution = *member->execution;

	/* Whoever read the log first would get the blame. */
	execution.kernel_log = -1;
	execute_step(&execution, member->step, member->entry);
	return json_incref(member->entry);
}

static void fail_member(struct member *member, const struct lm_error *err)
{
	member->answer = json_object();
	entry_set_status(member->answer, STATUS_ERROR, "%s", err->message);
}

/* They go to the variant on whose CPU the kernel warned, and if that is nobody's, to all. */
static void add_kernel_warnings(const struct execution *execution, struct member *members,
				size_t count)
{
	json_auto_t *warnings = take_kernel_warnings(execution);
	struct lm_cpu cpu = kernel_warning_cpu(warnings);

	for (size_t i = 0; i < count; i++) {
		if (lm_cpu_map_index(members[i].step->cpus, cpu) >= 0) {
			outcome_add_kernel_warnings(members[i].answer, warnings);
			return;
		}
	}
	for (size_t i = 0; i < count; i++)
		outcome_add_kernel_warnings(members[i].answer, warnings);
}

static void run_together(struct member *members, size_t count)
{
	struct lm_error err;

	for (struct member *member = members; member < members + count; member++) {
		member->started = supervised_start(&member->child, work, member, &err) == 0;
		if (!member->started)
			fail_member(member, &err);
	}
	/* Each of its runs has a time limit already. */
	for (struct member *member = members; member < members + count; member++) {
		if (member->started &&
		    supervised_finish(&member->child, INFINITY, &member->answer, &err))
			fail_member(member, &err);
	}
}

void execute_wave(const struct execution *execution, const struct step *steps, json_t *entries)
{
	size_t count = json_array_size(entries);
	AUTOFREE struct member *members = xcalloc(count, sizeof(*members));

	for (size_t i = 0; i < count; i++)
		members[i] = (struct member){ .execution = execution,
					      .step = &steps[i],
					      .entry = json_array_get(entries, i) };
	if (count > 1) {
		run_together(members, count);
		add_kernel_warnings(execution, members, count);
	}
	for (struct member *member = members; member < members + count; member++) {
		/* One that was disturbed, perhaps by the others, gets the machine to itself. */
		if (count == 1 || entry_status(member->answer) == STATUS_INCONCLUSIVE)
			execute_step(execution, member->step, member->entry);
		else
			json_object_update(member->entry, member->answer);
		json_decref(member->answer);
	}
}
