/* When an event overflows: periods, frequencies and limits. */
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

/* The period of the newest sample, or 0. */
static uint64_t latest_period(struct ring *ring)
{
	uint64_t period = 0;

	for (const struct record *record; (record = next_record(ring));)
		period = record->type == PERF_RECORD_SAMPLE ? record->period : period;
	return period;
}

CHECK(frequency_recovers, MANUAL,
      "With attr.freq the period falls back to 1 when the event becomes rare",
      .bug = "perf/core: Fix small negative period being ignored", .fixed_in = "6.11.3 6.12")
{
	struct ring ring;

	if (sysctl_value("max_sample_rate") < 2000)
		skip("needs kernel.perf_event_max_sample_rate of at least 2000");
	ring = map_ring(open_event(SAMPLED(PERF_SAMPLE_PERIOD, .freq = 1, .sample_freq = 2000)));
	for (int i = 0; i < 500 && latest_period(&ring) < 3; i++)
		hit(1);
	for (int i = 0; latest_period(&ring) != 1; i++) {
		expect_in(i, 0, 1000);
		spin(MS);
		hit(1);
	}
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

CHECK(frequency_lowered, MANUAL,
      "After PERF_EVENT_IOC_PERIOD lowers its frequency, an event no longer samples each "
      "occurrence")
{
	struct ring ring;

	if (sysctl_value("max_sample_rate") < 2000)
		skip("needs kernel.perf_event_max_sample_rate of at least 2000");
	ring = map_ring(open_event(SAMPLED(0, .freq = 1, .sample_freq = 2000)));
	granted(try_set_period(ring.fd, 1));
	for (int i = 0; i < 20; i++) {
		spin(MS);
		hit(1);
	}
	expect_in(drain(&ring, PERF_RECORD_SAMPLE), 0, 19);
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
