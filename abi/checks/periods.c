/* When an event overflows: periods, frequencies, limits and throttling. */
#include "rig/rig.h"

/* Each copy of an inherited event has a period of its own. */
#define ONE_COPY EXCEPT(CLONED)
#define UNINHERITED EXCEPT(INHERITED)

static long samples_of(struct ring *ring, long times)
{
	work(times);
	return drain(ring, PERF_RECORD_SAMPLE);
}

CHECK(period, MANUAL, "An event is sampled once in each attr.sample_period occurrences",
      .kinds = EXACT, .contexts = ONE_COPY)
{
	int fd = stage(EVENT(.sample_period = 7));
	struct ring ring = map_ring(fd);

	expect_eq(samples_of(&ring, 6), 0);
	expect_eq(samples_of(&ring, 1), 1);
	expect_eq(samples_of(&ring, 73), 10);
	usleep(100);
	disable(fd);
	enable(fd);
	expect_eq(samples_of(&ring, 3), 0);
	expect_eq(samples_of(&ring, 1), 1);
	expect_eq(count_of(fd), 84);
}

CHECK(counting_writes_no_samples, MANUAL, "An event without a period writes no sample",
      .kinds = FAULTS | BREAKPOINT)
{
	struct ring ring = map_ring(open_event(EVENT(.sample_type = PERF_SAMPLE_PERIOD)));

	expect_eq(samples_of(&ring, 10), 0);
}

CHECK(period_field, MANUAL, "The values of PERF_SAMPLE_PERIOD add up to the count", .kinds = EXACT)
{
	for (uint64_t period = 1; period <= 5; period += 4) {
		int fd = open_event(SAMPLED(PERF_SAMPLE_PERIOD, .sample_period = period));
		struct ring ring = map_ring(fd);
		uint64_t sum = 0;

		hit(20);
		disable(fd);
		for (const struct record *sample; (sample = next_record(&ring));)
			sum += sample->period;
		expect_eq(sum, 20);
	}
}

CHECK(period_shortened, MANUAL,
      "PERF_EVENT_IOC_PERIOD takes effect at once, without waiting for the old period to end",
      .kinds = EXACT, .contexts = UNINHERITED)
{
	int fd = stage(EVENT(.sample_period = 1000000));
	struct ring ring = map_ring(fd);

	expect_eq(samples_of(&ring, 5), 0);
	granted(try_set_period(fd, 10));
	expect_eq(samples_of(&ring, 10), 1);
	expect_eq(count_of(fd), 15);
}

CHECK(period_lengthened, MANUAL, "After PERF_EVENT_IOC_PERIOD, samples come at the new period",
      .contexts = UNINHERITED)
{
	int fd = stage(EVENT(.sample_period = 2));
	struct ring ring = map_ring(fd);

	expect_eq(samples_of(&ring, 10), 5);
	granted(try_set_period(fd, 10));
	/* A running software event overflows at once, and ends one more period of the old length.
	 */
	expect_in(samples_of(&ring, 10), 1, 2);
	expect_eq(samples_of(&ring, 100), 10);
}

CHECK(period_set_while_disabled, MANUAL,
      "A period that is set on a disabled event holds from its start, and does not enable it",
      .kinds = EXACT)
{
	int fd = open_event(EVENT(.sample_period = 1000, .disabled = 1));
	struct ring ring = map_ring(fd);

	granted(try_set_period(fd, 4));
	expect_eq(samples_of(&ring, 10), 0);
	enable(fd);
	expect_eq(samples_of(&ring, 3), 0);
	expect_eq(samples_of(&ring, 17), 5);
}

CHECK(period_of_later_children, PRACTICE, "A child inherits the period that its parent has by then")
{
	int fd = open_event(EVENT(.sample_period = 1000, .inherit = 1), .cpu = home_cpu);
	struct ring ring = map_ring(fd);

	open_event(DUMMY()); /* so that parent and child keep their own copies */
	granted(try_set_period(fd, 5));
	run_once(PROCESS, hit, 23);
	expect_eq(drain(&ring, PERF_RECORD_SAMPLE), 4);
}

CHECK(bad_periods, PRACTICE,
      "A period must be below 2^63, and can be changed only on a sampling event and not to zero")
{
	int fd = open_event(EVENT(.sample_period = INT64_MAX));

	expect_error(try_open(EVENT(.sample_period = 1ULL << 63)), EINVAL);
	expect_error(try_set_period(fd, 0), EINVAL);
	expect_error(try_set_period(fd, 1ULL << 63), EINVAL);
	expect_error(try_ioctl(fd, PERF_EVENT_IOC_PERIOD, NULL), EFAULT);
	expect_error(try_set_period(open_event(EVENT()), 10), EINVAL);
	granted(try_set_period(fd, INT64_MAX));
}

CHECK(frequency_limit, MANUAL,
      "attr.sample_freq may be at most kernel.perf_event_max_sample_rate, at open and afterwards")
{
	long most = sysctl_value("max_sample_rate");
	long at_limit = try_open(DUMMY(.freq = 1, .sample_freq = most));
	int fd = open_event(DUMMY(.freq = 1, .sample_freq = 1));
	long changed = try_set_period(fd, most);

	expect_error(try_open(DUMMY(.freq = 1, .sample_freq = most + 1)), EINVAL);
	expect_error(try_set_period(fd, most + 1), EINVAL);
	/* The kernel lowers the limit by itself when interrupts are slow. */
	expect((at_limit >= 0 && changed == 0) || sysctl_value("max_sample_rate") < most);
	open_event(DUMMY(.sample_period = most + 1));
}

CHECK(frequency_adapts, MANUAL,
      "With attr.freq the kernel lengthens the period of a frequent event, for its children too")
{
	int fd = open_event(SAMPLED(PERF_SAMPLE_PERIOD, .freq = 1, .sample_freq = 1, .inherit = 1),
			    .cpu = home_cpu);
	struct ring ring = map_ring(fd);

	open_event(DUMMY()); /* so that parent and child keep their own copies */
	hit(500);
	expect_eq(take_sample(&ring)->period, 1);
	expect_in(drain(&ring, PERF_RECORD_SAMPLE), 0, 100);
	run_once(PROCESS, hit, 2);
	expect_eq(drain(&ring, PERF_RECORD_SAMPLE), 0);
	expect_eq(count_of(fd), 502);
}

CHECK(frequency_changed, MANUAL,
      "On an event with attr.freq, PERF_EVENT_IOC_PERIOD sets a frequency")
{
	int fd = open_event(
		SAMPLED(PERF_SAMPLE_PERIOD, .freq = 1, .sample_freq = 100, .disabled = 1));
	struct ring ring = map_ring(fd);

	granted(try_set_period(fd, 1));
	enable(fd);
	expect_in(samples_of(&ring, 500), 1, 100);
	fd = open_event(SAMPLED(PERF_SAMPLE_PERIOD, .freq = 1, .sample_freq = 1, .disabled = 1));
	ring = map_ring(fd);
	granted(try_set_period(fd, 100));
	enable(fd);
	hit(1);
	expect_eq(take_sample(&ring)->period, 1);
}

CHECK(refresh, MANUAL,
      "PERF_EVENT_IOC_REFRESH enables an event for so many overflows, after which it is disabled",
      .kinds = EXACT, .contexts = UNINHERITED)
{
	int fd = stage(EVENT(.sample_period = 2, .disabled = 1));
	struct ring ring = map_ring(fd);

	control(fd, PERF_EVENT_IOC_REFRESH, 3);
	expect_eq(samples_of(&ring, 20), 3);
	expect_eq(count_of(fd), 6);
}

static void restart_after_limit(void)
{
	int fd = stage(EVENT(.sample_period = 2, .disabled = 1));
	struct ring ring = map_ring(fd);

	control(fd, PERF_EVENT_IOC_REFRESH, 2);
	expect_eq(samples_of(&ring, 20), 2);
	control(fd, PERF_EVENT_IOC_REFRESH, 1);
	expect_eq(samples_of(&ring, 20), 1);
	enable(fd);
	expect_eq(samples_of(&ring, 20), 10);
}

CHECK(refresh_again, MANUAL,
      "An event that has used up its overflows can be refreshed or enabled again",
      .contexts = UNINHERITED)
{
	restart_after_limit();
}

CHECK(refresh_tracepoint_again, MANUAL,
      "A tracepoint that has used up its overflows can start again", .kinds = TRACEPOINT,
      .bug = "tracing/perf: Clear stop state in perf_trace_add()", .broken_in = "6.16",
      .fixed_in = "7.4")
{
	restart_after_limit();
}

CHECK(refresh_breakpoint_again, MANUAL,
      "A breakpoint that has used up its overflows can start again", .kinds = BREAKPOINT,
      .bug = "the last overflow stops the event, and enabling it does not undo that",
      .broken_in = "6.16")
{
	restart_after_limit();
}

CHECK(refresh_adds, MANUAL, "A second PERF_EVENT_IOC_REFRESH adds to the overflows that are left")
{
	int fd = open_event(SAMPLED(0, .disabled = 1));
	struct ring ring = map_ring(fd);

	control(fd, PERF_EVENT_IOC_REFRESH, 3);
	expect_eq(samples_of(&ring, 1), 1);
	control(fd, PERF_EVENT_IOC_REFRESH, 4);
	expect_eq(samples_of(&ring, 20), 6);
}

CHECK(refresh_stops_group, MANUAL, "A leader that has used up its overflows stops its group")
{
	int leader = open_event(SAMPLED(0, .disabled = 1));
	int sibling = open_event(EVENT(), .group = leader);

	control(leader, PERF_EVENT_IOC_REFRESH, 3);
	hit(10);
	/* The last may come after the leader's, and so too late. */
	expect_in(count_of(sibling), 2, 3);
}

CHECK(bad_refresh, MANUAL, "Only a sampling event that is not inherited can be refreshed")
{
	int inherited = open_event(SAMPLED(0, .inherit = 1)), counting = open_event(EVENT());

	expect_error(try_ioctl(inherited, PERF_EVENT_IOC_REFRESH, 1), EINVAL);
	expect_error(try_ioctl(counting, PERF_EVENT_IOC_REFRESH, 1), EINVAL);
}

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

	require_fine_timers();
	while (!head_of(&ring)) {
		enable(fd);
		spin(MS);
		disable(fd);
		expect(count_of(fd) < 2000 * MS);
	}
	expect(count_of(fd) > 4 * MS);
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
