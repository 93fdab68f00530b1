/* Recordings of a two-socket machine with multiplexed counters, as we and perf report them. */
#include "fake_kernel.h"

#include "count/stat_modes.h"
#include "support/peer.h"
#include "support/run.h"
#include "support/scratch.h"

#include <criterion/criterion.h>
#include <ctype.h>
#include <errno.h>

static struct lm_error err;

/* Each CPU counts its own amount, and has the PMU for its own share of the time. */
static int uneven(const struct perf_event_attr *attr, pid_t pid, int cpu, int round,
		  struct lm_reading *reading)
{
	uint64_t time = 1000000ULL * round;

	(void)pid;
	if (attr->type == PERF_TYPE_HW_CACHE)
		return -ENOENT;
	*reading = (struct lm_reading){ (attr->config + 1) * 100003 * (cpu + 2) * round * round,
					time, time };
	if (attr->type == PERF_TYPE_HARDWARE)
		reading->time_running = time / 8 * (cpu + 1);
	return 0;
}

static char *save(struct lm_context *context, struct lm_counters *counters, const char *producer,
		  struct lm_stat_round round, int rounds)
{
	char *path = scratch_path("stat.data");
	struct lm_recording *recording;
	struct lm_topology *topology;
	struct lm_writer *writer;

	assert_ok(lm_counters_read(counters, &round.counts, &err) ||
		  lm_recording_new(&recording, &err) ||
		  lm_recording_describe_machine(recording, live_context(), 0, &err) ||
		  lm_recording_set_command_line(recording, (char *[]){ "generated", NULL }, &err) ||
		  (producer &&
		   lm_recording_set_text(recording, LM_RECORDING_TOOL_VERSION, producer, &err)) ||
		  lm_topology_load(context, 0, &topology, &err));
	lm_recording_take_topology(recording, topology);
	assert_ok(lm_counts_describe(round.counts, recording, &err) ||
		  lm_writer_open(path, recording, NULL, &writer, &err) ||
		  lm_stat_write_start(&round, lm_writer_sink(writer), &err));
	while (rounds--) {
		round.time_ns += 100000000;
		assert_ok(lm_counters_read(counters, &round.counts, &err) ||
			  lm_stat_write_round(&round, lm_writer_sink(writer), &err));
	}
	assert_ok(lm_writer_finish(writer, &err));
	lm_writer_free(writer);
	lm_recording_free(recording);
	return path;
}

static char *record(const char *cpus, struct lm_stat_round round, int rounds)
{
	struct lm_context *context = fake_kernel(uneven);
	struct lm_counters *counters;

	assert_ok(fake_open(context, "task-clock,cycles,instructions,LLC-loads", cpus, &counters,
			    &err));
	return save(context, counters, NULL, round, rounds);
}

/* Each line up to its whole percentage: perf drops the fraction, and has other derived metrics. */
static char *without_metrics(char *text)
{
	char *kept = "";

	for (char *line; (line = strsep(&text, "\n"));) {
		char *cpu = strstr(line, "CPU");

		/* perf leaves out the label of a CPU that the reporting machine lacks. */
		if (cpu && isdigit((unsigned char)cpu[3]))
			memmove(cpu, strchr(cpu, ',') + 1, strlen(strchr(cpu, ',')));
		for (int i = 0; i < 2 && strrchr(line, ','); i++)
			*strrchr(line, ',') = '\0';
		if (strchr(line, ',') && !strstr(line, "not supported"))
			kept = text_of("%s%.*s\n", kept, (int)strlen(line) - 3, line);
	}
	return kept;
}

static void expect_as_perf(const char *path, const char *option)
{
	struct run ours = LINESMAN("stat", "-x,", "report", "-i", path, option);
	struct run theirs = RUN("perf", "stat", "-x,", "report", "-i", path, option);

	assert_status(ours, 0);
	assert_status(theirs, 0);
	assert_contains(ours.out, ",cycles,");
	cr_expect_str_eq(without_metrics(ours.out), without_metrics(theirs.err));
}

/* Versions of perf after 6.1 number the modes differently, and scale a total CPU by CPU. */
Test(stat_records, perf_sums_and_scales_a_recording_as_we_do)
{
	static const char *const options[] = { NULL,	    "-A",	    "--per-core",
					       "--per-die", "--per-socket", "--per-node" };
	char *path = record("0-3,5-7", (struct lm_stat_round){ 0 }, 1);

	need_perf_6_1();
	for (size_t i = 0; i < sizeof(options) / sizeof(*options); i++)
		expect_as_perf(path, options[i]);
}

Test(stat_records, perf_follows_the_recorded_mode_interval_and_scaling)
{
	need_perf_6_1();
	for (int mode = LM_AGGREGATE_GLOBAL; mode <= LM_AGGREGATE_NODE; mode++)
		expect_as_perf(record("1-6",
				      (struct lm_stat_round){ .aggregation = mode,
							      .interval_ms = 100,
							      .unscaled = mode % 2 },
				      3),
			       NULL);
}

Test(stat_records, a_scaled_count_is_marked_and_a_missing_one_is_never_0)
{
	char *path = record("1", (struct lm_stat_round){ 0 }, 1);
	struct run text = LINESMAN("stat", "report", "-i", path);
	struct run json =
		LINESMAN("stat", "report", "-i", path, "--json", "--per-core", "--no-scale");
	json_t *counts = json_at(parse_json(json.out), "counts");

	assert_contains(text.out, "1,200,036      cycles");
	assert_contains(text.out, "2.000 insn per cycle       (25.00%)");
	assert_contains(text.out, "<not supported>      LLC-loads");
	assert_matches_schema(json.out, "stat");
	cr_assert(json_integer_value(json_at(counts, "1/value")) == 300009 &&
		  json_integer_value(json_at(counts, "1/core")) == 1 &&
		  json_is_null(json_at(counts, "3/value")));
}

Test(stat_records, a_report_that_the_recording_cannot_give_is_refused)
{
	struct run run = LINESMAN("stat", "report", "-A", "-i",
				  record(NULL, (struct lm_stat_round){ 0 }, 1));

	assert_status(run, 2);
	assert_contains(run.err, "count with -a or -C");
	run = LINESMAN("stat", "report", "-i", record(NULL, (struct lm_stat_round){ 0 }, 0));
	assert_status(run, 2);
	assert_contains(run.err, "no complete counts");
}

Test(stat_records, a_modes_number_is_read_by_its_producers_version)
{
	enum lm_aggregation mode;

	cr_assert(lm_stat_mode_encode(LM_AGGREGATE_CORE) == 4 &&
		  lm_stat_mode_encode(LM_AGGREGATE_NODE) == 7);
	cr_assert(lm_stat_mode_decode("linesman 0.1.0", 5, &mode) && mode == LM_AGGREGATE_THREAD);
	cr_assert(lm_stat_mode_decode("6.12.9", 6, &mode) && mode == LM_AGGREGATE_CORE);
	cr_assert(lm_stat_mode_decode("4.19.g12", 3, &mode) && mode == LM_AGGREGATE_CORE);
	cr_assert(!lm_stat_mode_decode("6.12.9", 4, &mode) &&
		  !lm_stat_mode_decode(NULL, 99, &mode));
	cr_assert(lm_stat_cpu_is_index("5.10.0") && !lm_stat_cpu_is_index("6.1.187"));
}

/* Of each 800 ns, a counter runs 300 on the large cores and 100 on the small, and counts 1 in each.
 */
static int whole_time(const struct perf_event_attr *attr, pid_t pid, int cpu, int round,
		      struct lm_reading *reading)
{
	uint64_t ran = (attr->config >> 32 == 10 ? 100ULL : 300) * round;

	(void)pid, (void)cpu;
	*reading = (struct lm_reading){ ran, 800ULL * round, ran };
	if (attr->type == PERF_TYPE_SOFTWARE)
		reading->time_running = reading->time_enabled;
	return 0;
}

Test(stat_records, kinds_of_core_that_were_recorded_with_the_whole_time_add_up)
{
	static const char *const producers[] = { "6.1.0", "linesman 0.1.0", "linesman 0.2.0" };
	static const int scaled[][2] = { { 600, 1800 }, { 600, 1800 }, { 2400, 2400 } };
	struct lm_context *context = fake_kernel(whole_time);

	scratch_file("sys/bus/event_source/devices/cpu_atom/type", "10");
	scratch_file("sys/bus/event_source/devices/cpu_atom/cpus", "4-7");
	scratch_file("sys/bus/event_source/devices/cpu_core/type", "4");
	scratch_file("sys/bus/event_source/devices/cpu_core/cpus", "0-3");
	for (size_t i = 0; i < sizeof(producers) / sizeof(*producers); i++) {
		struct lm_counters *counters;
		struct run run;

		assert_ok(fake_open(context, "cycles,cycles,branches", NULL, &counters, &err));
		run = LINESMAN(
			"stat", "report", "--json", "-i",
			save(context, counters, producers[i], (struct lm_stat_round){ 0 }, 3));
		for (int event = 0; event < 6; event++)
			cr_expect_eq(json_number_value(json_at(parse_json(run.out),
							       text_of("counts/%d/value", event))),
				     scaled[i][event % 2], "%s%s", run.out, run.err);
	}
}
