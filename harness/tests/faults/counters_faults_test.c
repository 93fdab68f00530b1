/*
 * Counters that count wrongly. The kernel's events start from a real run's readings; those of a PMU
 * are written as a healthy one would give them.
 */
#include "tests/faults/fault.h"

#include "input/json_fields.h"

#include <math.h>
#include <string.h>

/* A reading becomes so many times as large, plus a number. */
struct distortion {
	const char *name; /* of the count probe's event, or of the self probe's result */
	double times;
	double plus;
	/*
	 * A PMU's healthy readings: "NAME=NUMBER ...". A name that starts with ! is ground truth.
	 */
	const char *healthy;
};

static void distort(json_t *object, const char *key, const struct distortion *distortion)
{
	double value = number_at(object, key);

	cr_assert(!isnan(value), "the readings have no %s", distortion->name);
	json_object_set_new(object, key, json_real(value * distortion->times + distortion->plus));
}

static void miscount(struct fault_run *run)
{
	const struct distortion *distortion = run->data;
	json_t *event = json_object_get(json_object_get(run->readings, "events"), distortion->name);
	json_t *reading;
	size_t index;

	if (!run->faulty)
		return;
	if (!event)
		distort(json_object_get(run->readings, "results"), distortion->name, distortion);
	json_array_foreach(json_object_get(event, "readings"), index, reading)
		distort(reading, "value", distortion);
}

static void add_count(json_t *events, const char *name, double value)
{
	json_t *readings;

	if (!json_object_get(events, name))
		json_object_set_new(
			events, name,
			json_pack("{ss sb s[]}", "event", name, "hardware", true, "readings"));
	readings = json_object_get(json_object_get(events, name), "readings");
	json_array_append_new(readings,
			      json_pack("{si si sf si si}", "region",
					(int)json_array_size(readings) + 1, "tid", 1, "value",
					value, "enabled", 1000, "running", 1000));
}

static void write_pmu_readings(struct fault_run *run)
{
	const struct distortion *distortion = run->data;
	bool counted = json_object_get(run->with, "events");
	AUTOFREE char *words = xstrdup(distortion->healthy);
	json_t *values = json_object();

	json_object_set_new(run->readings, counted ? "events" : "results", values);
	json_object_set_new(run->readings, "hardware", json_true());
	for (char *rest = words, *number; (number = strsep(&rest, " "));) {
		const char *name = strsep(&number, "=");

		if (*name == '!') {
			state_truth(run, "value %s %s", name + 1, number);
		} else if (counted) {
			state_truth(run, "begin");
			add_count(values, name, strtod(number, NULL));
		} else {
			json_object_set_new(values, name, json_real(strtod(number, NULL)));
		}
	}
	miscount(run);
}

/* The counter had the PMU for half of the time, and the kernel says that it had it throughout. */
static void misreport_running_time(struct fault_run *run)
{
	json_t *event, *reading;

	write_pmu_readings(run);
	event = json_object_get(json_object_get(run->readings, "events"), "instructions");
	reading = json_array_get(json_object_get(event, "readings"), 0);
	json_object_set_new(reading, "running", json_integer(run->faulty ? 1000 : 500));
}

static void starve(struct fault_run *run)
{
	json_t *event;

	write_pmu_readings(run);
	event = json_object_get(json_object_get(run->readings, "events"), "event");
	if (run->faulty)
		json_object_set_new(json_array_get(json_object_get(event, "readings"), 0),
				    "running", json_integer(0));
}

#define KERNEL(fault, check, reading, ...)                                                       \
	{                                                                                        \
		fault, "counters/" check, miscount,                                              \
			&(const struct distortion){ .name = reading, __VA_ARGS__ }, .live = true \
	}
#define PMU_BY(write, fault, check, readings, reading, ...)              \
	{                                                                \
		fault, "counters/" check, write,                         \
			&(const struct distortion){ .healthy = readings, \
						    .name = reading,     \
						    __VA_ARGS__ },       \
			.machine = "cpus=2 cores=2"                      \
	}
#define PMU(...) PMU_BY(write_pmu_readings, __VA_ARGS__)
#define DEAD .times = 0
#define DOUBLED .times = 2
#define PLUS(number) .times = 1, .plus = (number)

static const struct fault kernel_rows[] = {
	KERNEL("major faults are taken for minor", "major-faults", "major", DEAD),
	KERNEL("a clock is 3% fast", "*-clock", "clock", .times = 1.03),
	KERNEL("a clock is 3% slow", "task-clock", "clock", .times = 0.97),
	KERNEL("the clock runs in sleep", "task-clock-stops-in-sleep", "clock", PLUS(50e6)),
	KERNEL("3% of switches are missed", "context-switches", "switches", .times = 0.97),
	KERNEL("a migration is missed", "cpu-migrations", "migrations", PLUS(-1)),
	KERNEL("loads trip a write watchpoint", "watchpoint-writes", "read", PLUS(2000)),
	KERNEL("loads are missed", "watchpoint-reads-and-writes", "both", .times = 0.5),
	KERNEL("a one-byte watchpoint is dead", "watchpoint-lengths", "one", DEAD),
	KERNEL("a breakpoint fires again on resuming", "breakpoint-calls", "calls", DOUBLED),
	KERNEL("each thread reads the sum of both", "counts-by-thread", "writes", DEAD,
	       .plus = 3000),
	KERNEL("a thread is not inherited", "inherit-threads", "writes", PLUS(-500)),
	KERNEL("a child is not inherited", "inherit-fork", "writes", .times = 0.25),
	KERNEL("everything is inherited", "inherit-only-if-asked", "alone", .times = 3),
	KERNEL("disabling does nothing", "enable-disable-watchpoint", "disabled", PLUS(1000)),
	KERNEL("a member counts without its leader", "group-[fw]*", "unled", PLUS(1000)),
	KERNEL("samples are lost silently", "sample-period-[fw]*", "samples", PLUS(-3)),
	KERNEL("the overflow limit is overrun", "refresh-limit", "samples", PLUS(1)),
	KERNEL("a recording loses the count", "stat-round-trip", "replayed", DEAD),
};
FAULT_TABLE(kernel_counters, kernel_rows);

#define INSTRUCTIONS "!instructions=1e7 instructions=10000200"
#define GROUP "!amount=1e7 leader=10000090 member=10000090 unled=0 ids=2 cleared=0"
#define RIVALS "!amount=1e6 scaled=1004000 running=0.2 least_running=0.15"

static const struct fault pmu_rows[] = {
	PMU("a counter is dead", "instructions", INSTRUCTIONS, "instructions", DEAD),
	PMU("a counter is doubled", "instructions", INSTRUCTIONS, "instructions", DOUBLED),
	PMU("a counter is 3% high", "instructions", INSTRUCTIONS, "instructions", .times = 1.03),
	PMU("a counter is 3% low", "instructions", INSTRUCTIONS, "instructions", .times = 0.97),
	PMU_BY(misreport_running_time, "the running time is wrong", "instructions",
	       "!instructions=1e7 instructions=5e6", "instructions", .times = 1),
	PMU("a child is not inherited", "inherit-instructions", INSTRUCTIONS, "instructions",
	    .times = 0.8),
	PMU("unconditional branches are missed", "branches", "!branches=15e5 branches=1500040",
	    "branches", .times = 0.67),
	PMU("every branch is a miss", "branch-misses-random", "!branches=5e5 misses=249000",
	    "misses", .times = 4),
	PMU("taken branches are misses", "branch-misses-predictable", "misses=30", "misses",
	    PLUS(15e5)),
	PMU("loads are doubled", "l1-loads", "!loads=4e6 loads=4001000", "loads", DOUBLED),
	PMU("stores are 3% low", "l1-stores", "!stores=4e6 stores=4001000", "stores",
	    .times = 0.97),
	PMU("cycles have an offset", "cycles-linear", "!first=5e6 cycles=15e6 cycles=301e5",
	    "cycles", PLUS(1e7)),
	PMU("HITM never counts", "hitm-handoffs", "!handoffs=2e5 hitm=21e4", "hitm", DEAD),
	PMU("every load is a HITM", "hitm-handoffs", "!handoffs=2e5 hitm=21e4", "hitm",
	    .times = 40),
	PMU("a counter is dead", "alive-*", "event=81234", "event", DEAD),
	PMU_BY(starve, "a counter never runs", "alive-ref-cycles", "event=81234", "event",
	       .times = 1),
	PMU("disabling does nothing", "enable-disable-instructions",
	    "!amount=1e7 before=0 enabled=10000090 disabled=0 resumed=10000090", "disabled",
	    PLUS(1e7)),
	PMU("a reset is ignored while running", "reset-instructions",
	    "!amount=1e7 before=10000090 cleared=0 after=10000090", "after", DOUBLED),
	PMU("one counter is 3% off", "group-instructions", GROUP, "member", .times = 1.03),
	PMU("the kernel is not excluded", "exclude-kernel-instructions",
	    "!amount=1e7 user_work=10000090 kernel_work=2e5", "kernel_work", PLUS(1e6)),
	PMU("user space is not excluded", "exclude-user-instructions",
	    "!amount=1e7 user_work=9000 kernel_work=1e6", "user_work", PLUS(1e7)),
	PMU("scaling is wrong", "multiplex-scaling", RIVALS, "scaled", .times = 0.2),
	PMU("a counter never gets its turn", "multiplex-scaling", RIVALS, "least_running", DEAD),
	PMU("the page names another counter", "rdpmc", "!amount=1e7 rdpmc=10000030 read=10000150",
	    "rdpmc", .times = 0.4),
	PMU("samples are lost silently", "sample-period-cycles",
	    "samples=40 periods=40 strangers=0 lost=0", "samples", .times = 0.9),
};
FAULT_TABLE(pmu_counters, pmu_rows);
