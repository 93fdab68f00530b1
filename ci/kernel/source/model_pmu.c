// SPDX-License-Identifier: GPL-2.0
// Appended to kernel/notifier.c
/*
 * Three PMUs that stand for no hardware. They give the perf core what software events never do:
 * counters that run out, an AUX area, address filters and a scope. Each sees only pulses. A pulse
 * is a number written to /sys/module/lab/parameters/pulse, and happens on the writer's CPU.
 *
 *   model_core     has two counters a CPU, which count pulses. A sample has the number as its
 *                  address, and as the source of its one branch. With attr.aux_output, the number
 *                  goes to the leader's AUX area instead.
 *   model_trace    writes each number, as 8 bytes, to its AUX area. With address filters, only
 *                  those within one. With attr.config = 1, it skips 8 bytes before each.
 *   model_package  counts the pulses of a whole package.
 */
#include <linux/moduleparam.h>
#include <linux/perf_event.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>

#define MODEL_COUNTERS 2
#define MODEL_FILTERS 2

struct model_cpu {
	struct perf_event *counters[MODEL_COUNTERS];
	struct perf_event *tracer;
	bool stopped; /* by pmu_disable() */
};

static DEFINE_PER_CPU(struct model_cpu, model_cpus);
static atomic64_t model_package_pulses[NR_CPUS];

static int model_init(struct perf_event *event)
{
	return event->attr.type == event->pmu->type ? 0 : -ENOENT;
}

static void model_start(struct perf_event *event, int flags)
{
	event->hw.state = 0;
}

static void model_stop(struct perf_event *event, int flags)
{
	event->hw.state = PERF_HES_STOPPED;
}

/* A pulse adds to the event's count itself. */
static void model_read(struct perf_event *event)
{
}

static int model_core_init(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader, *sibling;
	int needed = 1 + (leader != event && leader->pmu == event->pmu);

	if (model_init(event))
		return -ENOENT;
	if (leader != event && !event->parent) {
		for_each_sibling_event(sibling, leader)
			needed += sibling->pmu == event->pmu;
	}
	return needed > MODEL_COUNTERS ? -EINVAL : 0;
}

static int model_core_add(struct perf_event *event, int flags)
{
	struct model_cpu *cpu = this_cpu_ptr(&model_cpus);

	for (int i = 0; i < MODEL_COUNTERS; i++) {
		if (cpu->counters[i])
			continue;
		cpu->counters[i] = event;
		event->hw.idx = i;
		event->hw.state = flags & PERF_EF_START ? 0 : PERF_HES_STOPPED;
		if (has_branch_stack(event))
			perf_sched_cb_inc(event->pmu);
		if (event->attr.aux_output)
			perf_report_aux_output_id(event, i);
		perf_event_update_userpage(event);
		return 0;
	}
	return -EAGAIN;
}

static void model_core_del(struct perf_event *event, int flags)
{
	this_cpu_ptr(&model_cpus)->counters[event->hw.idx] = NULL;
	if (has_branch_stack(event))
		perf_sched_cb_dec(event->pmu);
}

/* Where a branch recorder would forget the last task. Here the count of switches is its index. */
static void model_core_switch(struct perf_event_pmu_context *context, struct task_struct *task,
			      bool in)
{
	for (int i = 0; i < MODEL_COUNTERS; i++) {
		struct perf_event *event = this_cpu_ptr(&model_cpus)->counters[i];

		if (event)
			event->hw.config += in;
	}
}

static void model_core_enable(struct pmu *pmu)
{
	this_cpu_write(model_cpus.stopped, false);
}

static void model_core_disable(struct pmu *pmu)
{
	this_cpu_write(model_cpus.stopped, true);
}

static int model_core_index(struct perf_event *event)
{
	return event->hw.idx + 1;
}

static int model_core_takes_tracer(struct perf_event *tracer)
{
	return true;
}

static int model_trace_add(struct perf_event *event, int flags)
{
	if (this_cpu_read(model_cpus.tracer))
		return -EBUSY;
	this_cpu_write(model_cpus.tracer, event);
	event->hw.state = event->hw.aux_paused ? PERF_HES_STOPPED : 0;
	perf_event_itrace_started(event);
	return 0;
}

static void model_trace_del(struct perf_event *event, int flags)
{
	this_cpu_write(model_cpus.tracer, NULL);
}

struct model_area {
	void **pages;
	unsigned long size;
	bool overwrites;
};

static void *model_trace_setup(struct perf_event *event, void **pages, int count, bool overwrite)
{
	struct model_area area = { pages, count * PAGE_SIZE, overwrite };

	return kmemdup(&area, sizeof(area), GFP_KERNEL);
}

static void model_trace_free(void *area)
{
	kfree(area);
}

static long model_trace_snapshot(struct perf_event *event, struct perf_output_handle *sample,
				 unsigned long size)
{
	struct perf_output_handle handle;
	long copied;

	if (!perf_aux_output_begin(&handle, event))
		return 0;
	copied = perf_output_copy_aux(&handle, sample, handle.head - size, handle.head);
	perf_aux_output_end(&handle, 0);
	return copied;
}

static int model_trace_validate(struct list_head *filters)
{
	return list_count_nodes(filters) > MODEL_FILTERS ? -EOPNOTSUPP : 0;
}

/* The ranges are read where the core keeps them. */
static void model_trace_sync(struct perf_event *event)
{
}

static bool model_trace_wants(struct perf_event *event, u64 number)
{
	size_t count = list_count_nodes(&perf_event_addr_filters(event)->list);

	perf_event_addr_filters_sync(event);
	for (size_t i = 0; i < count; i++) {
		if (number - event->addr_filter_ranges[i].start < event->addr_filter_ranges[i].size)
			return true;
	}
	return !count;
}

static void model_trace_write(struct perf_event *event, u64 number)
{
	struct perf_output_handle handle;
	struct model_area *area;
	unsigned long offset;

	if (!perf_aux_output_begin(&handle, event))
		return;
	area = perf_get_aux(&handle);
	if (!area->overwrites &&
	    ((event->attr.config && perf_aux_output_skip(&handle, 8)) || handle.size < 8)) {
		perf_aux_output_flag(&handle, PERF_AUX_FLAG_TRUNCATED);
		perf_aux_output_end(&handle, 0);
		return;
	}
	offset = handle.head % area->size;
	memcpy(area->pages[offset / PAGE_SIZE] + offset % PAGE_SIZE, &number, 8);
	if (area->overwrites)
		handle.head += 8;
	perf_aux_output_end(&handle, 8);
}

static void model_core_count(struct perf_event *event, u64 number)
{
	DEFINE_RAW_FLEX(struct perf_branch_stack, branches, entries, 1);
	struct perf_sample_data sample;

	local64_inc(&event->count);
	if (!is_sampling_event(event) || local64_sub_return(1, &event->hw.period_left) > 0)
		return;
	perf_sample_data_init(&sample, number, event->hw.last_period);
	event->hw.last_period = event->hw.sample_period;
	local64_set(&event->hw.period_left, event->hw.sample_period);
	if (event->attr.aux_output) {
		model_trace_write(event->aux_event, number);
		return;
	}
	if (has_branch_stack(event)) {
		branches->nr = 1;
		branches->hw_idx = event->hw.config;
		branches->entries[0].from = number;
		perf_sample_save_brstack(&sample, event, branches, NULL);
	}
	if (perf_event_overflow(event, &sample, task_pt_regs(current)))
		model_stop(event, 0);
}

static atomic64_t *model_package_of(int cpu)
{
	return &model_package_pulses[topology_logical_package_id(cpu)];
}

static void model_package_read(struct perf_event *event)
{
	s64 now = atomic64_read(model_package_of(smp_processor_id()));

	local64_add(now - local64_xchg(&event->hw.prev_count, now), &event->count);
}

static int model_package_add(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, atomic64_read(model_package_of(smp_processor_id())));
	return 0;
}

static void model_package_del(struct perf_event *event, int flags)
{
	model_package_read(event);
}

static int model_pulse(const char *text, const struct kernel_param *parameter)
{
	struct model_cpu *cpu;
	u64 number;

	if (kstrtou64(text, 0, &number))
		return -EINVAL;
	guard(irqsave)();
	cpu = this_cpu_ptr(&model_cpus);
	atomic64_inc(model_package_of(smp_processor_id()));
	if (cpu->tracer && !cpu->tracer->hw.state && model_trace_wants(cpu->tracer, number))
		model_trace_write(cpu->tracer, number);
	for (int i = 0; i < MODEL_COUNTERS && !cpu->stopped; i++) {
		if (cpu->counters[i] && !cpu->counters[i]->hw.state)
			model_core_count(cpu->counters[i], number);
	}
	return 0;
}

#undef MODULE_PARAM_PREFIX
#define MODULE_PARAM_PREFIX "lab."
module_param_call(pulse, model_pulse, NULL, NULL, 0200);

static struct pmu model_core = {
	.capabilities = PERF_PMU_CAP_AUX_OUTPUT,
	.event_init = model_core_init,
	.add = model_core_add,
	.del = model_core_del,
	.start = model_start,
	.stop = model_stop,
	.read = model_read,
	.pmu_enable = model_core_enable,
	.pmu_disable = model_core_disable,
	.event_idx = model_core_index,
	.sched_task = model_core_switch,
	.aux_output_match = model_core_takes_tracer,
};

static struct pmu model_trace = {
	.capabilities = PERF_PMU_CAP_EXCLUSIVE | PERF_PMU_CAP_ITRACE | PERF_PMU_CAP_AUX_PAUSE |
			PERF_PMU_CAP_AUX_NO_SG,
	.task_ctx_nr = perf_sw_context, /* as Intel's, so that it can lead another PMU's events */
	.nr_addr_filters = MODEL_FILTERS,
	.event_init = model_init,
	.add = model_trace_add,
	.del = model_trace_del,
	.start = model_start,
	.stop = model_stop,
	.read = model_read,
	.setup_aux = model_trace_setup,
	.free_aux = model_trace_free,
	.snapshot_aux = model_trace_snapshot,
	.addr_filters_validate = model_trace_validate,
	.addr_filters_sync = model_trace_sync,
};

static struct pmu model_package = {
	.capabilities = PERF_PMU_CAP_NO_INTERRUPT | PERF_PMU_CAP_NO_EXCLUDE,
	.task_ctx_nr = perf_invalid_context,
	.scope = PERF_PMU_SCOPE_PKG,
	.event_init = model_init,
	.add = model_package_add,
	.del = model_package_del,
	.start = model_start,
	.stop = model_stop,
	.read = model_package_read,
};

static int __init model_register(void)
{
	return perf_pmu_register(&model_core, "model_core", -1) ?:
	       perf_pmu_register(&model_trace, "model_trace", -1) ?:
	       perf_pmu_register(&model_package, "model_package", -1);
}
late_initcall(model_register);
