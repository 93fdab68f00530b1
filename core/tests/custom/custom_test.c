#include "support/run.h"
#include "support/sampling.h"
#include "support/scratch.h"

#include <linesman/custom.h>

#include <criterion/criterion.h>
#include <errno.h>
#include <unistd.h>

enum {
	BLOCKED,
	PREEMPTED,
	BLOCKS,
	PREEMPTIONS
};

static struct lm_error err;
static struct lm_custom_registry *registry;
static struct sampling *sampling;
static uint64_t charged_at[4]; /* nanoseconds, by the innermost frame; 0 is for none */

static void set_up(void)
{
	sampling = sampling_new(live_context(), NULL, (struct lm_sampler_options){ 0 });
	assert_ok(lm_custom_registry_new(&registry, &err));
}

static void tear_down(void)
{
	lm_custom_registry_free(registry);
}

TestSuite(custom, .fini = tear_down);

static int create_faults(struct lm_custom_instance *instance, struct lm_error *error)
{
	struct perf_event_attr attr = page_fault_attr();
	LM_OPTIONS(lm_sampler_event, event, .attr = &attr);

	return lm_custom_add(instance, &event, error);
}

static int count_record(struct lm_custom_instance *instance, const struct lm_record *record,
			struct lm_error *error)
{
	return lm_custom_charge(instance, 0, 1, &record->sample, error);
}

static int register_counter(const char *name, enum lm_custom_scope scope)
{
	static const struct lm_custom_metric records = { "records", NULL };
	LM_OPTIONS(lm_custom_event, event, .name = name, .scope = scope, .metrics = &records,
		   .metric_count = 1, .create = create_faults, .handle = count_record);

	return lm_custom_register(registry, &event, &err);
}

static struct lm_custom_instance *create(const char *name, struct lm_custom_options options)
{
	struct lm_custom_instance *instance;

	options.size = sizeof(options);
	assert_ok(lm_custom_create(registry, name, sampling->sampler, &options, &instance, &err));
	return instance;
}

static void dispatch(size_t event, struct lm_record record)
{
	record.event = lm_sampler_event_at(sampling->sampler, event);
	assert_ok(lm_custom_dispatch(registry, &record, &err));
}

Test(custom, names_are_listed_found_in_any_case_and_taken_once)
{
	LM_OPTIONS(lm_custom_event, no_handler, .name = "IDLE");

	set_up();
	assert_ok(register_counter("Mine", LM_CUSTOM_EXCLUSIVE));
	cr_assert(lm_custom_find(registry, "MINE") == lm_custom_at(registry, 2) &&
		  lm_custom_find(registry, "blocktime") && !lm_custom_at(registry, 3));
	cr_assert(register_counter("mine", LM_CUSTOM_INCLUSIVE) == -EEXIST);
	cr_assert(register_counter("a,b", 0) == -EINVAL && register_counter(NULL, 0) == -EINVAL &&
		  lm_custom_register(registry, &no_handler, &err) == -EINVAL);
	cr_assert(lm_custom_create(registry, "BLOKTIME", sampling->sampler, NULL, NULL, &err) ==
		  -ENOENT);
	assert_contains(err.message, "the nearest is 'BLOCKTIME'");
}

Test(custom, an_exclusive_handler_hides_nothing_from_inclusive_ones_old_or_new)
{
	static const char *const names[] = { "older", "alone", "newer" };
	struct lm_custom_instance *instances[3];

	set_up();
	for (size_t i = 0; i < 3; i++) {
		register_counter(names[i], i == 1 ? LM_CUSTOM_EXCLUSIVE : LM_CUSTOM_INCLUSIVE);
		instances[i] = create(names[i], (struct lm_custom_options){ 0 });
	}
	assert_ok(lm_sampler_open(sampling->sampler, &err));
	for (size_t event = 0; event < 4; event++) /* the last is no one's */
		dispatch(event, (struct lm_record){ .type = PERF_RECORD_SAMPLE });
	cr_assert(lm_custom_total(instances[0], 0) == 4 && lm_custom_total(instances[1], 0) == 1 &&
		  lm_custom_total(instances[2], 0) == 4);
	cr_assert(lm_custom_charge(instances[0], 1, 1, &(struct lm_sample){ 0 }, &err) == -EINVAL &&
		  create_faults(instances[0], &err) == -EINVAL);
}

Test(custom, a_period_or_a_frequency_replaces_the_events_own)
{
	LM_OPTIONS(lm_custom_options, both, .period = 1, .frequency = 1);
	const struct perf_event_attr *by_period, *by_frequency;

	set_up();
	create("BLOCKTIME", (struct lm_custom_options){ .period = 7 });
	create("BLOCKTIME", (struct lm_custom_options){ .frequency = 99 });
	cr_assert(lm_custom_create(registry, "BLOCKTIME", sampling->sampler, &both, NULL, &err));
	assert_ok(lm_sampler_open(sampling->sampler, &err));
	by_period = lm_sampler_event_at(sampling->sampler, 0)->attr;
	by_frequency = lm_sampler_event_at(sampling->sampler, 1)->attr;
	cr_assert(!by_period->freq && by_period->sample_period == 7 && by_frequency->freq &&
		  by_frequency->sample_freq == 99);
}

static int note_site(void *user, const struct lm_charge *charge, struct lm_error *error)
{
	(void)user, (void)error;
	if (charge->metric <= PREEMPTED)
		charged_at[charge->where->callchain_count ? charge->where->callchain[0] : 0] +=
			charge->amount;
	return 0;
}

static void switch_thread(pid_t tid, uint64_t time, uint16_t misc, uint64_t site)
{
	if (site)
		dispatch(0, (struct lm_record){ .type = PERF_RECORD_SAMPLE,
						.sample = { .tid = tid,
							    .callchain = &site,
							    .callchain_count = 1 } });
	dispatch(0, (struct lm_record){ .type = PERF_RECORD_SWITCH,
					.misc = misc,
					.sample_id = { .tid = tid, .time = time } });
}

Test(custom, blocktime_charges_each_wait_to_its_site_and_none_across_a_loss)
{
	const uint16_t out = PERF_RECORD_MISC_SWITCH_OUT;
	struct lm_custom_instance *time;

	set_up();
	time = create("BLOCKTIME", (struct lm_custom_options){ .charged = note_site });
	assert_ok(lm_sampler_open(sampling->sampler, &err));
	switch_thread(1, 50, 0, 0); /* it was out before the start */
	switch_thread(1, 100, out, 1);
	switch_thread(2, 110, out | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT, 2);
	switch_thread(1, 400, 0, 0);
	switch_thread(2, 130, 0, 0);
	switch_thread(1, 500, out, 0); /* not sampled */
	switch_thread(1, 505, 0, 0);
	switch_thread(1, 600, out, 3);
	dispatch(0, (struct lm_record){ .type = PERF_RECORD_LOST });
	switch_thread(1, 9000, 0, 0);
	switch_thread(2, 9100, out, 3);
	dispatch(1, (struct lm_record){ .type = PERF_RECORD_EXIT, .task.tid = 2 });
	switch_thread(2, 9900, 0, 0); /* another thread, with the same number */
	dispatch(1, (struct lm_record){ .type = PERF_RECORD_EXIT, .task.tid = 2 });
	switch_thread(2, 9950, out, 3); /* for the last time */
	dispatch(1, (struct lm_record){ .type = PERF_RECORD_FORK, .task.tid = 2 });
	switch_thread(2, 99000, 0, 0);
	cr_assert_arr_eq(charged_at, ((uint64_t[]){ 5, 300, 20, 0 }), sizeof(charged_at));
	cr_assert(lm_custom_total(time, BLOCKED) == 305 && lm_custom_total(time, BLOCKS) == 2 &&
		  lm_custom_total(time, PREEMPTED) == 20 &&
		  lm_custom_total(time, PREEMPTIONS) == 1);
}

static int ignore(void *user, const struct lm_record *record, struct lm_error *error)
{
	(void)user, (void)record, (void)error;
	return 0;
}

/* The clock is read around each switch of the sampler, so the bounds hold under any load. */
Test(custom, blocktime_counts_the_part_of_a_wait_that_lies_in_regions)
{
	uint64_t at_least = 0, at_most = 0;
	struct lm_custom_instance *time;
	struct lm_sampler *sampler;

	set_up();
	sampling = sampling_new(live_context(), (char *[]){ "true", NULL },
				(struct lm_sampler_options){ .start_disabled = true });
	sampler = sampling->sampler;
	time = create("BLOCKTIME", (struct lm_custom_options){ .charged = note_site });
	assert_ok(lm_sampler_open(sampler, &err) ||
		  lm_sampler_start(sampler, (struct lm_sink){ .deliver = ignore }, &err));
	switch_thread(1, lm_sampler_now(sampler), PERF_RECORD_MISC_SWITCH_OUT, 1);
	switch_thread(2, lm_sampler_now(sampler), PERF_RECORD_MISC_SWITCH_OUT, 2);
	for (int region = 0; region < 2; region++) {
		uint64_t outside, inside;

		usleep(5000);
		outside = lm_sampler_now(sampler);
		assert_ok(lm_sampler_enable(sampler, &err));
		inside = lm_sampler_now(sampler);
		switch_thread(2, outside + 100000, 0,
			      0); /* it was waiting for the region to begin */
		usleep(2000);
		at_least += lm_sampler_now(sampler) - inside;
		assert_ok(lm_sampler_disable(sampler, &err));
		at_most += lm_sampler_now(sampler) - outside;
	}
	assert_ok(lm_sampler_finish(sampler, &err));
	dispatch(1, (struct lm_record){ .type = LM_RECORD_FINISHED_ROUND });
	cr_assert(charged_at[1] >= at_least && charged_at[1] <= at_most);
	cr_assert(!charged_at[2] && lm_custom_total(time, BLOCKS) == 1);
}

Test(custom, pagetouch_finds_fresh_pages_and_their_size)
{
	char *pages = map_fresh_pages(1000);
	struct perf_event_attr sized = page_fault_attr();
	struct lm_custom_instance *touch;

	sized.sample_type |= PERF_SAMPLE_DATA_PAGE_SIZE;
	need_event(sized);
	set_up();
	touch = create("PAGETOUCH", (struct lm_custom_options){ .period = 10 });
	assert_ok(lm_sampler_open(sampling->sampler, &err));
	assert_ok(lm_sampler_start(sampling->sampler, lm_custom_sink(registry), &err));
	write_pages(pages, 1000);
	assert_ok(lm_sampler_finish(sampling->sampler, &err));
	/* Each CPU that the test ran on may hold up to a period back. */
	cr_assert(lm_custom_total(touch, 1) >= 900 && lm_custom_total(touch, 1) < 1100);
	cr_assert(lm_custom_total(touch, 0) >= 900 * FRESH_PAGE_SIZE);
}

Test(custom, the_example_runs_its_own_event)
{
	struct run example;

	need_event(page_fault_attr());
	example = RUN(build_path("examples/custom_event"), "true");
	assert_status(example, 0);
	cr_assert(strtol(example.out, NULL, 10) > 0 && strstr(example.out, " faults on data\n"),
		  "%s", example.out);
}

Test(custom, blocktime_refuses_to_watch_only_some_cpus)
{
	LM_OPTIONS(lm_target_options, options, .command = (char *[]){ "true", NULL });
	struct lm_recording *recording;
	struct lm_sampler *sampler;
	struct lm_target *target;
	struct lm_cpu_map *cpus;

	if (sysconf(_SC_NPROCESSORS_ONLN) < 2)
		cr_skip_test("one CPU is all of them");
	assert_ok(lm_cpu_map_parse("0", &cpus, &err));
	options.cpus = cpus;
	assert_ok(lm_custom_registry_new(&registry, &err) || lm_recording_new(&recording, &err) ||
		  lm_target_open(live_context(), &options, &target, &err) ||
		  lm_sampler_new(live_context(), target, recording, NULL, &sampler, &err));
	cr_assert_eq(lm_custom_create(registry, "BLOCKTIME", sampler, NULL, NULL, &err), -EINVAL);
	assert_contains(err.message, "every CPU");
	lm_sampler_free(sampler);
	lm_target_free(target);
	lm_recording_free(recording);
	lm_cpu_map_free(cpus);
}
