/* Sampling by the two clock events, and throttling. */
#include "rig/rig.h"

/* A timer can be late by any amount, so these wait for its samples, up to 3 s of CPU time. */
static const struct record *spin_for(struct ring *ring, uint32_t type)
{
	for (int i = 0; i < 6000; i++) {
		for (const struct record *record; (record = next_record(ring));) {
			if (record->type == type)
				return record;
		}
		perform(spin, MS / 2);
	}
	fail("no %s record came in 3 s of CPU time", record_name(type));
}

static void require_fine_timers(void)
{
	struct timespec resolution;

	clock_getres(CLOCK_MONOTONIC, &resolution);
	if (resolution.tv_nsec > 1000 || sysctl_value("max_sample_rate") < 2000)
		skip("needs high-resolution timers, and kernel.perf_event_max_sample_rate >= 2000");
}

CHECK(timer_period, MANUAL, "A clock event is sampled every attr.sample_period nanoseconds",
      .kinds = CLOCKS, .contexts = ALONE | SIBLING | ATTACHED | REMOTE | IN_CGROUP)
{
	int fd = stage(SAMPLED(PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ, .sample_period = MS));
	struct ring ring = map_ring(fd);
	uint64_t last = 0, gap = UINT64_MAX;

	require_fine_timers();
	for (int samples = 1; samples <= 5 || gap > 3 * MS / 2; samples++) {
		const struct record *sample = spin_for(&ring, PERF_RECORD_SAMPLE);

		expect_eq(sample->period, MS);
		expect(sample->reading.value[0] >= last && samples < 2000);
		gap = sample->reading.value[0] - last;
		last = sample->reading.value[0];
		expect_in(samples, 1, 2 + 2 * last / MS);
	}
}

CHECK(timer_frequency, MANUAL, "A clock event with attr.freq has the period of that frequency",
      .kinds = CLOCKS, .contexts = ALONE | IN_THREAD)
{
	struct ring ring =
		map_ring(stage(SAMPLED(PERF_SAMPLE_PERIOD, .freq = 1, .sample_freq = 500)));

	require_fine_timers();
	for (int i = 0; i < 3; i++)
		expect_eq(spin_for(&ring, PERF_RECORD_SAMPLE)->period, 2 * MS);
}

CHECK(timer_period_shortened, MANUAL, "PERF_EVENT_IOC_PERIOD restarts the timer of a clock event",
      .kinds = CLOCKS)
{
	int fd = open_event(EVENT(.sample_period = 100000 * MS));
	struct ring ring = map_ring(fd);

	granted(try_set_period(fd, MS));
	spin_for(&ring, PERF_RECORD_SAMPLE);
	spin_for(&ring, PERF_RECORD_SAMPLE);
}

CHECK(timer_survives_sleep, PRACTICE,
      "A clock event keeps the rest of its period while it is off, so short runs are sampled too",
      .kinds = CLOCKS)
{
	int fd = open_event(EVENT(.sample_period = 8 * MS, .disabled = 1));
	struct ring ring = map_ring(fd);
	struct moment start;

	require_fine_timers();
	start = now();
	while (!head_of(&ring)) {
		enable(fd);
		spin(MS);
		disable(fd);
		expect(count_of(fd) < 2000 * MS);
	}
	expect(at_most_since(start) >= at_least(8 * MS));
}

CHECK(timer_stops, MANUAL, "A clock event that is disabled takes no sample", .kinds = CLOCKS)
{
	int fd = open_event(EVENT(.sample_period = MS));
	struct ring ring = map_ring(fd);

	spin_for(&ring, PERF_RECORD_SAMPLE);
	disable(fd);
	drain(&ring, PERF_RECORD_SAMPLE);
	spin(3 * MS);
	expect_eq(drain(&ring, PERF_RECORD_SAMPLE), 0);
}

CHECK(timer_refresh, MANUAL, "A clock event that has used up its overflows takes no more samples",
      .kinds = CLOCKS, .needs = DISPOSABLE)
{
	/* This hangs a kernel that needs "perf/core: Fix system hang caused by cpu-clock usage". */
	int fd = open_event(EVENT(.sample_period = MS, .disabled = 1));
	struct ring ring = map_ring(fd);

	control(fd, PERF_EVENT_IOC_REFRESH, 2);
	spin_for(&ring, PERF_RECORD_SAMPLE);
	spin_for(&ring, PERF_RECORD_SAMPLE);
	spin(3 * MS);
	expect_eq(drain(&ring, PERF_RECORD_SAMPLE), 0);
}

CHECK(timer_excludes_modes, MANUAL, "A clock event takes no sample in a mode that it excludes",
      .needs = KERNEL, .kinds = CPU_CLOCK)
{
	struct ring user = map_ring(open_event(EVENT(.sample_period = MS / 2)));
	struct ring kernel = map_ring(
		open_event(EVENT(.sample_period = MS / 2, .exclude_kernel = 0, .exclude_user = 1)));
	const struct record *record;

	for (uint64_t end = clock_now(CLOCK_THREAD_CPUTIME_ID) + 10 * MS;
	     clock_now(CLOCK_THREAD_CPUTIME_ID) < end;)
		continue;
	spin(5 * MS);
	while ((record = next_record(&user)))
		expect(record->type != PERF_RECORD_SAMPLE || record->misc == PERF_RECORD_MISC_USER);
	while ((record = next_record(&kernel)))
		expect(record->type != PERF_RECORD_SAMPLE ||
		       record->misc == PERF_RECORD_MISC_KERNEL);
}

CHECK(throttle, MANUAL,
      "An event that overflows too often writes PERF_RECORD_THROTTLE, pauses, and goes on after "
      "PERF_RECORD_UNTHROTTLE",
      .needs = DISPOSABLE, .kinds = CPU_CLOCK, .contexts = ALONE | PINNED | IN_THREAD | CPU_WIDE)
{
	const struct record *record;
	struct ring ring;
	int fd;

	granted(try_set_sysctl("max_sample_rate", 100));
	fd = stage(EVENT(.sample_period = MS / 5, .exclude_kernel = 0));
	ring = map_ring(fd);
	for (int round = 0; round < 3; round++) {
		record = spin_for(&ring, PERF_RECORD_THROTTLE);
		expect_eq(record->throttle->id, id_of(fd));
		expect(record->throttle->time && record->throttle->stream_id >= id_of(fd));
		expect_eq(spin_for(&ring, PERF_RECORD_UNTHROTTLE)->throttle->id, id_of(fd));
	}
	spin_for(&ring, PERF_RECORD_SAMPLE);
}

CHECK(throttle_ends_at_tick, PRACTICE,
      "A throttled event takes no sample until the next tick, which starts it again",
      .needs = DISPOSABLE, .kinds = CPU_CLOCK)
{
	struct ring ring;
	long ticked = 0;

	granted(try_set_sysctl("max_sample_rate", 100));
	ring = map_ring(open_event(
		EVENT(.sample_period = MS / 5, .exclude_kernel = 0, .context_switch = 1)));
	for (int round = 0; round < 100 && ticked < 2; round++) {
		const struct record *record;
		long samples = 0, switches = 0;

		spin_for(&ring, PERF_RECORD_THROTTLE);
		for (int i = 0;
		     !(record = next_record(&ring)) || record->type != PERF_RECORD_UNTHROTTLE;) {
			samples += record && record->type == PERF_RECORD_SAMPLE;
			switches += record && record->type == PERF_RECORD_SWITCH;
			expect(samples <= 1 && ++i < 1000000000);
		}
		ticked += !switches;
	}
	expect_eq(ticked, 2);
}
