/*
 * BLOCKTIME: the time from each switch out to the next switch in, charged to where the thread was.
 *
 * The kernel samples a context switch, which gives the call site, just before it writes the SWITCH
 * record, which tells blocking from preemption. The sample is taken in kernel mode, so without the
 * right to profile the kernel the times are still exact but have no sites.
 */
#include "base/error.h"
#include "base/table.h"
#include "custom/builtin.h"
#include "custom/call_site.h"
#include "language.h"

enum metric {
	BLOCKED,
	PREEMPTED,
	BLOCKS,
	PREEMPTIONS,
};

static const struct lm_custom_metric metrics[] = {
	[BLOCKED] = { "blocked", "ns" },
	[PREEMPTED] = { "preempted", "ns" },
	[BLOCKS] = { "blocks", NULL },
	[PREEMPTIONS] = { "preemptions", NULL },
};

struct thread {
	pid_t tid;
	bool preempted;
	uint64_t out_since; /* 0 while it runs */
	struct lm_call_site site;
};

static int create(struct lm_custom_instance *instance, struct lm_error *err)
{
	struct lm_table *threads = lm_custom_state(instance);
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_CONTEXT_SWITCHES,
					.sample_period = 1,
					.context_switch = 1 };
	LM_OPTIONS(lm_sampler_event, event, .attr = &attr, .user_if_refused = true);

	*threads = LM_TABLE(pid_t, struct thread);
	lm_call_site_request(&attr);
	return lm_custom_add(instance, &event, err);
}

static void forget_all(struct lm_custom_instance *instance)
{
	struct lm_table *threads = lm_custom_state(instance);

	for (size_t i = 0; i < threads->count; i++)
		free(((struct thread *)lm_table_at(threads, i))->site.words);
	lm_table_release(threads);
}

static void forget(struct lm_table *threads, pid_t tid)
{
	struct thread *thread = lm_table_find(threads, &tid);

	if (thread)
		free(thread->site.words);
	lm_table_remove(threads, &tid);
}

static int switch_in(struct lm_custom_instance *instance, struct thread *thread,
		     const struct lm_sample_id *now, struct lm_error *err)
{
	struct lm_sample where = thread->site.sample;
	uint64_t since = thread->out_since;
	int result;

	thread->out_since = 0;
	thread->site.sample = (struct lm_sample){ 0 };
	where.pid = now->pid;
	where.tid = now->tid;
	if (!since || now->time < since)
		return 0;
	result = lm_custom_charge(instance, thread->preempted ? PREEMPTED : BLOCKED,
				  now->time - since, &where, err);
	return result
		       ?: lm_custom_charge(instance, thread->preempted ? PREEMPTIONS : BLOCKS, 1,
					   &where, err);
}

static int handle(struct lm_custom_instance *instance, const struct lm_record *record,
		  struct lm_error *err)
{
	struct lm_table *threads = lm_custom_state(instance);
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	bool is_switch =
		record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
	pid_t tid = is_sample ? record->sample.tid : record->sample_id.tid;
	struct thread *thread;

	/* Across a loss, a switch out and the next switch in may belong to different waits. */
	if (record->type == PERF_RECORD_LOST)
		forget_all(instance);
	/* Whole CPUs report a thread's last switch after its EXIT, and its id may be used again. */
	if (record->type == PERF_RECORD_EXIT || record->type == PERF_RECORD_FORK)
		forget(threads, record->task.tid);
	/* Thread 0 is the idle task, and -1 one that has been reaped. */
	if (!(is_sample || is_switch) || tid <= 0 || !lm_custom_owns(instance, record))
		return 0;
	thread = lm_table_add(threads, &tid);
	if (!thread)
		return LM_FAIL_MEMORY(err);
	if (is_sample)
		return lm_call_site_keep(&thread->site, &record->sample) ? LM_FAIL_MEMORY(err) : 0;
	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
		return switch_in(instance, thread, &record->sample_id, err);
	thread->out_since = record->sample_id.time;
	thread->preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	return 0;
}

const struct lm_custom_event lm_blocktime_event = {
	.size = sizeof(struct lm_custom_event),
	.name = "BLOCKTIME",
	.description = "time blocked and time preempted, by call site",
	.scope = LM_CUSTOM_INCLUSIVE,
	.metrics = metrics,
	.metric_count = ARRAY_SIZE(metrics),
	.state_size = sizeof(struct lm_table),
	.create = create,
	.handle = handle,
	.destroy = forget_all,
};
