#include "fake_kernel.h"

#include "support/machines.h"
#include "support/run.h"
#include "support/sampling.h"
#include "support/scratch.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <unistd.h>

static struct lm_error err;
static const struct lm_counts *counts;
static struct lm_counters *counters;

static struct lm_count total_of(const struct lm_counts *from, size_t event)
{
	struct lm_count total;

	lm_counts_total(from, event, &total);
	return total;
}

/* Cycles run a quarter of the time, instructions never, and there are no branches. */
static int multiplexed(const struct perf_event_attr *attr, pid_t pid, int cpu, int round,
		       struct lm_reading *reading)
{
	uint64_t reads = round + 1;

	(void)pid;
	if (attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS)
		return -ENOENT;
	*reading =
		(struct lm_reading){ (cpu < 0 ? 100 : 1 << cpu) * reads, 400 * reads, 400 * reads };
	if (attr->type == PERF_TYPE_HARDWARE)
		reading->time_running = attr->config == PERF_COUNT_HW_CPU_CYCLES ? 100 * reads : 0;
	return 0;
}

Test(counters, a_count_is_scaled_and_one_that_is_missing_says_why)
{
	assert_ok(fake_open(fake_kernel(multiplexed), "cycles,instructions,branches", NULL,
			    &counters, &err) ||
		  lm_counters_read(counters, &counts, &err));
	cr_assert(total_of(counts, 0).sum.value == 100 && total_of(counts, 0).scaled == 400);
	cr_assert(total_of(counts, 1).status == LM_NOT_COUNTED &&
		  total_of(counts, 2).status == LM_NOT_SUPPORTED);
	cr_assert(!lm_counters_refusal(counters, 1) && lm_counters_refusal(counters, 2));
	assert_ok(lm_counters_read(counters, &counts, &err));
	cr_assert(total_of(counts, 0).scaled == 800 &&
		  total_of(lm_counters_interval(counters), 0).scaled == 400);
}

static void describe(void *text, const struct lm_count *count)
{
	const struct lm_cpu_place *place = &count->place;

	*(char **)text = text_of("%s%d.%d.%d.%d=%" PRIu64 "/%zu ", *(char **)text, place->node,
				 place->socket, place->core, place->cpu.number, count->scaled,
				 count->cpu_count);
}

static char *sums(const struct lm_context *context, enum lm_aggregation aggregation)
{
	struct lm_topology *topology;
	char *text = "";

	assert_ok(lm_topology_load(context, 0, &topology, &err));
	if (lm_counts_aggregate(counts, aggregation, topology, describe, &text, &err))
		text = err.message;
	lm_topology_free(topology);
	return text;
}

Test(counters, readings_are_summed_by_place)
{
	struct lm_context *context = fake_kernel(multiplexed);

	assert_ok(fake_open(context, "cs", "0-2,4,6", &counters, &err) ||
		  lm_counters_read(counters, &counts, &err));
	cr_expect_str_eq(sums(context, LM_AGGREGATE_GLOBAL), "-1.-1.-1.-1=87/5 ");
	cr_expect_str_eq(sums(context, LM_AGGREGATE_CORE),
			 "-1.0.0.-1=17/2 -1.0.1.-1=2/1 -1.1.0.-1=68/2 ");
	cr_expect_str_eq(sums(context, LM_AGGREGATE_NODE), "0.-1.-1.-1=19/3 1.-1.-1.-1=68/2 ");
	assert_contains(sums(context, LM_AGGREGATE_CPU), "-1.-1.-1.6=64/1");
	assert_contains(sums(context, LM_AGGREGATE_THREAD), "no counts by thread");
}

Test(counters, an_event_with_percore_is_summed_by_core_among_counts_by_cpu)
{
	struct lm_context *context = fake_kernel(multiplexed);

	assert_ok(fake_open(context, "cs/percore=1/,cs", "0,4", &counters, &err) ||
		  lm_counters_read(counters, &counts, &err));
	cr_assert_str_eq(sums(context, LM_AGGREGATE_CPU),
			 "-1.-1.-1.0=1/1 -1.-1.-1.4=16/1 -1.0.0.-1=17/2 ");
}

static int note_cgroup(void *user, struct perf_event_attr *attr, pid_t pid, int cpu, int group,
		       unsigned long flags)
{
	(void)attr, (void)group;
	if (pid == 43)
		return -ENOENT;
	*(char **)user = text_of("%s%d@%d%s ", *(char **)user, pid, cpu,
				 flags & PERF_FLAG_PID_CGROUP ? "c" : "");
	return dup(STDERR_FILENO);
}

Test(counters, an_event_is_confined_to_its_own_cgroup)
{
	char *opened = "";
	LM_OPTIONS(lm_context_options, machine, .perf_event_open = note_cgroup, .user = &opened);
	LM_OPTIONS(lm_counters_options, options, .cgroups = (int[]){ 42, -1 });
	struct lm_event_list *events;
	struct lm_context *context;
	struct lm_cpu_map *cpus;

	assert_ok(lm_context_new(&machine, &context, &err) ||
		  lm_event_list_new(keep(context), &events, &err) ||
		  lm_event_list_parse(keep(events), "cs,cs", &err) ||
		  lm_cpu_map_parse("0-1", &cpus, &err));
	cr_assert_eq(lm_counters_open(context, events, &options, &counters, &err), -EINVAL);
	options.cpus = keep(cpus);
	assert_ok(lm_counters_open(context, events, &options, &counters, &err));
	cr_assert_str_eq(opened, "42@0c 42@1c -1@0 -1@1 ");
	options.cgroups = (int[]){ 43, -1 };
	cr_assert_eq(lm_counters_open(context, events, &options, &counters, &err), -ENOTCONN);
	assert_contains(err.message, "lacks the perf_event controller");
}

Test(counters, an_uncore_event_counts_once_for_each_package)
{
	struct lm_context *context = fake_kernel(multiplexed);

	write_pmu_file("cache/type", "20");
	write_pmu_file("cache/cpumask", "1-7");
	write_pmu_file("cache/events/size", "config=1");
	write_pmu_file("cache/events/size.per-pkg", "1");
	assert_ok(fake_open(context, "cache/size/", "0-7", &counters, &err) ||
		  lm_counters_read(counters, &counts, &err));
	cr_assert_str_eq(sums(context, LM_AGGREGATE_CPU), "-1.-1.-1.1=2/1 -1.-1.-1.2=4/1 ");
	assert_ok(fake_open(context, "cache/size/", "0", &counters, &err));
	assert_contains(lm_counters_refusal(counters, 0), "none of the chosen CPUs");
}

static int paranoid(const struct perf_event_attr *attr, pid_t pid, int cpu, int round,
		    struct lm_reading *reading)
{
	return attr->exclude_kernel && pid != -1 ? multiplexed(attr, pid, cpu, round, reading)
						 : -EACCES;
}

Test(counters, without_permission_only_an_unmodified_event_settles_for_user_space)
{
	struct lm_context *context = fake_kernel(paranoid);

	assert_ok(fake_open(context, "faults,cycles:u,cs/name=mine/", NULL, &counters, &err) ||
		  lm_counters_read(counters, &counts, &err));
	cr_assert(lm_counters_user_only(counters, 0) && !lm_counters_user_only(counters, 1));
	cr_assert(strcmp(total_of(counts, 0).event->name, "faults:u") == 0 &&
		  strcmp(total_of(counts, 2).event->name, "mine") == 0);
	cr_assert(total_of(counts, 0).status == LM_COUNTED &&
		  total_of(counts, 2).status == LM_NOT_COUNTED);
	cr_assert_eq(fake_open(context, "faults:k", NULL, &counters, &err), -EACCES);
	cr_assert_eq(fake_open(context, "faults", "0", &counters, &err), -EACCES);
}

/* Only user space may be counted, and no dynamic PMU takes the event even then. */
static int paranoid_and_lacking(const struct perf_event_attr *attr, pid_t pid, int cpu, int round,
				struct lm_reading *reading)
{
	int ret = paranoid(attr, pid, cpu, round, reading);

	return !ret && attr->type >= PERF_TYPE_MAX ? -EINVAL : ret;
}

Test(counters, an_event_that_a_kind_of_core_lacks_is_not_blamed_on_permission)
{
	struct lm_context *context = fake_kernel(paranoid_and_lacking);

	write_pmu_file("cpu_core/type", "4");
	write_pmu_file("cpu_core/cpus", "0-3");
	write_pmu_file("cpu_atom/type", "10");
	write_pmu_file("cpu_atom/cpus", "4-7");
	write_pmu_file("msr/type", "11");
	assert_ok(fake_open(context, "r1a8", NULL, &counters, &err));
	assert_contains(lm_counters_refusal(counters, 0) ?: "", "no such event");
	cr_assert(lm_counters_user_only(counters, 1));
	cr_assert_eq(fake_open(context, "msr/config=0/", NULL, &counters, &err), -EACCES);
}

static int host_only(const struct perf_event_attr *attr, pid_t pid, int cpu, int round,
		     struct lm_reading *reading)
{
	return attr->exclude_guest ? multiplexed(attr, pid, cpu, round, reading) : -EOPNOTSUPP;
}

Test(counters, trying_an_event_settles_for_what_counting_it_does)
{
	struct lm_context *context = fake_kernel(host_only);
	struct lm_event_list *events;

	assert_ok(fake_open(context, "cycles", NULL, &counters, &err));
	cr_assert_null(lm_counters_refusal(counters, 0));
	assert_ok(lm_event_list_new(context, &events, &err) ||
		  lm_event_list_parse(keep(events), "cycles", &err) ||
		  lm_event_try(context, lm_event_list_at(events, 0), &err));
}

/* Of 900 ns the thread spends 300 on each of three CPUs, and cycles have a counter for half. */
static int roaming(const struct perf_event_attr *attr, pid_t pid, int cpu, int round,
		   struct lm_reading *reading)
{
	(void)pid, (void)cpu, (void)round;
	*reading = (struct lm_reading){ 10, 900, attr->type == PERF_TYPE_HARDWARE ? 150 : 300 };
	return 0;
}

Test(counters, a_threads_time_on_other_cpus_is_not_taken_for_multiplexing)
{
	LM_OPTIONS(lm_counters_options, options, .keep_unsupported = true);
	struct lm_context *context = fake_kernel(roaming);
	struct lm_thread_map *threads;
	struct lm_event_list *events;
	struct lm_cpu_map *cpus;

	assert_ok(
		lm_thread_map_new(&threads, &err) || lm_thread_map_add(threads, 7, 7, NULL, &err) ||
		lm_cpu_map_parse("0-1", &cpus, &err) || lm_event_list_new(context, &events, &err) ||
		lm_event_list_parse(keep(events), "faults,cycles", &err));
	options.threads = keep(threads);
	options.cpus = keep(cpus);
	assert_ok(lm_counters_open(context, events, &options, &counters, &err) ||
		  lm_counters_read(counters, &counts, &err));
	cr_expect_eq(total_of(counts, 0).scaled, 20);
	cr_expect_eq(total_of(counts, 1).scaled, 40);
}

/* Of 800 ns the thread spends 150 on each of CPUs 0-3, where it has a counter half the time. */
static int hybrid(const struct perf_event_attr *attr, pid_t pid, int cpu, int round,
		  struct lm_reading *reading)
{
	(void)pid, (void)round;
	if (attr->type == PERF_TYPE_SOFTWARE)
		*reading = (struct lm_reading){ 0, 800, cpu < 4 ? 150 : 50 };
	else
		*reading = (struct lm_reading){ 30, 800, attr->config >> 32 == 4 ? 300 : 200 };
	return 0;
}

Test(counters, each_kind_of_core_is_scaled_to_the_time_spent_on_it)
{
	struct lm_context *context = fake_kernel(hybrid);

	write_pmu_file("cpu_atom/type", "10");
	write_pmu_file("cpu_atom/cpus", "4-7");
	write_pmu_file("cpu_core/type", "4");
	write_pmu_file("cpu_core/cpus", "0-3");
	assert_ok(fake_open(context, "cycles", NULL, &counters, &err) ||
		  lm_counters_read(counters, &counts, &err));
	cr_expect_eq(total_of(counts, 0).scaled, 30);
	cr_expect_eq(total_of(counts, 1).scaled, 60);
}

/* A pinned counter that has lost its place reads as the end of a file, as these do in the end. */
Test(counters, a_lost_pinned_counter_is_not_counted_rather_than_stale)
{
	assert_ok(fake_open(fake_kernel(hybrid), "cycles:D", "0-1", &counters, &err));
	for (int round = 0; round < FAKE_ROUNDS; round++)
		assert_ok(lm_counters_read(counters, &counts, &err));
	cr_assert_eq(total_of(counts, 0).status, LM_COUNTED);
	assert_ok(lm_counters_read(counters, &counts, &err));
	cr_assert_eq(total_of(counts, 0).status, LM_NOT_COUNTED);
}

/* Real events stand in. The test's own, which inherit, stay at 0; in a trial all but branches
 * count. */
static int open_stand_in(void *user, struct perf_event_attr *attr, pid_t pid, int cpu, int group,
			 unsigned long flags)
{
	bool counts_time = !attr->inherit && attr->config != PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
	struct perf_event_attr stand_in = *attr;

	stand_in.type = PERF_TYPE_SOFTWARE;
	stand_in.config = counts_time ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_DUMMY;
	stand_in.exclude_kernel = 1;
	return lm_context_open_event(user, &stand_in, pid, cpu, group, flags);
}

Test(counters, a_zero_is_dead_only_if_it_cannot_be_true)
{
	static const bool dead[] = { true, false, false, false, true };
	LM_OPTIONS(lm_context_options, machine, .sysfs = scratch_path("sys"),
		   .perf_event_open = open_stand_in, .user = live_context());
	LM_OPTIONS(lm_counters_options, options, .inherit = true);
	struct lm_event_list *events;
	struct lm_context *context;

	need_event(page_fault_attr());
	assert_ok(lm_context_new(&machine, &context, &err) ||
		  lm_event_list_new(keep(context), &events, &err) ||
		  lm_event_list_parse(keep(events),
				      "cycles,cycles:u,cycles:G,cache-misses,branches:u", &err) ||
		  lm_counters_open(context, events, &options, &counters, &err) ||
		  lm_counters_enable(keep(counters), &err));
	write_pages(map_fresh_pages(200), 200);
	assert_ok(lm_counters_read(counters, &counts, &err));
	for (size_t i = 0; i < sizeof(dead); i++)
		cr_expect_eq(lm_counters_dead(counters, i), dead[i], "event %zu", i);
}

Test(counters, a_supplied_reading_stands_once_for_all_places)
{
	struct lm_context *context = fake_kernel(multiplexed);

	assert_ok(fake_open(context, "dummy", "0-3", &counters, &err) ||
		  lm_counters_read(counters, &counts, &err) ||
		  lm_counters_supply(counters, 0, &(struct lm_reading){ 77, 5, 5 }, &err) ||
		  lm_counters_read(counters, &counts, &err));
	cr_assert_str_eq(sums(context, LM_AGGREGATE_CPU), "-1.-1.-1.0=77/1 ");
	cr_assert_eq(lm_counters_supply(counters, 1, &(struct lm_reading){ 0 }, &err), -EINVAL);
}

static volatile uint64_t words[2];

Test(counters, a_group_counts_without_a_leader_that_does_not_open)
{
	char *events = text_of("{mem:1/8:w,mem:%p/8:w,mem:%p/8:w}:u", (void *)&words[0],
			       (void *)&words[1]);

	if (fake_open(live_context(), events, NULL, &counters, &err) ||
	    lm_counters_refusal(counters, 1))
		cr_skip_test("there are no watchpoints here");
	assert_ok(lm_counters_enable(counters, &err));
	for (int i = 0; i < 30; i++)
		words[i % 3 == 0] = 1;
	assert_ok(lm_counters_disable(counters, &err));
	words[0] = 2;
	assert_ok(lm_counters_read(counters, &counts, &err));
	cr_assert(total_of(counts, 0).status == LM_NOT_SUPPORTED &&
		  total_of(counts, 1).scaled == 20 && total_of(counts, 2).scaled == 10);
}

Test(counters, the_open_file_limit_is_raised_when_they_need_it)
{
	char *events = "faults";
	struct rlimit files;

	if (fake_open(live_context(), events, NULL, &counters, &err))
		cr_skip_test("%s", err.message);
	for (int i = 0; i < 100; i++)
		events = text_of("%s,faults", events);
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = 50;
	setrlimit(RLIMIT_NOFILE, &files);
	assert_ok(fake_open(live_context(), events, NULL, &counters, &err));
}

Test(counters, the_example_counts_its_region)
{
	struct run run = RUN(build_path("examples/count_region"));

	if (strstr(run.err, "cannot count"))
		cr_skip_test("%s", run.err);
	assert_status(run, 0);
	cr_assert_geq(strtol(strstr(run.out, ": ") + 2, NULL, 10), 2, "%s", run.out);
	assert_contains(run.out, " msec\n");
	assert_contains(run.out, "instructions");
}
