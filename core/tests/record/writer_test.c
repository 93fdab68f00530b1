#include "record/collector.h"
#include "record/specimen.h"
#include "support/run.h"
#include "support/scratch.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <glob.h>
#include <unistd.h>

static const char *records_of_specimen(unsigned int seed)
{
	struct lm_recording *recording = keep(specimen_recording(seed));
	struct specimen specimen = { .seed = seed };
	const char *text = "";

	for (size_t i = 0; i < specimen_type_count; i++)
		text = text_of("%s%s\n", text,
			       described(specimen_make(&specimen, specimen_types[i],
						       lm_recording_event_at(recording, i % 2))));
	specimen_release(&specimen);
	return text;
}

Test(record_writer, every_type_comes_back_from_a_file_and_from_a_pipe)
{
	for (unsigned int seed = 0; seed < 16; seed++) {
		char *path = scratch_path("%u.data", seed);

		cr_assert(specimen_write(path, seed, seed % 2) == 0);
		assert_contains(collect(seed < 4 ? through_pipe(path) : path, true).text,
				records_of_specimen(seed));
	}
	cr_assert_str_eq(warnings_heard(), "");
}

static void assert_specimen_header(const struct lm_recording *recording)
{
	const struct lm_topology *topology = lm_recording_topology(recording);
	const struct lm_cpu_place *place = lm_topology_place(topology, (struct lm_cpu){ 5 });
	const struct lm_recorded_binary *binary = lm_recording_binary_at(recording, 0);

	cr_assert_str_eq(text_of("%s %s %s %s", lm_recording_event_at(recording, 0)->name,
				 lm_recording_text(recording, LM_RECORDING_HOSTNAME),
				 lm_recording_command_line(recording)[2],
				 lm_recording_pmu_name(recording, 4)),
			 "first specimen it so cpu");
	cr_assert(binary && !strcmp(binary->path, "/bin/a b") && binary->build_id.size == 3 &&
		  binary->build_id.bytes[2] == 3 && binary->cpumode == PERF_RECORD_MISC_USER);
	cr_assert(lm_cpu_map_count(lm_topology_cpus(topology)) == 4 && place->core == 8 &&
		  place->die == 0 && place->socket == 1 && place->node == 2);
	cr_assert(lm_topology_line_size(topology) == 128 &&
		  lm_topology_cache(topology, 1)->size == 32768 &&
		  lm_topology_node(topology, 1)->memory_total == 1 << 30);
	cr_assert(lm_topology_node_of_address(topology, (5ULL << 30) - 1) == 2 &&
		  lm_topology_node_of_address(topology, 1ULL << 30) == 0 &&
		  lm_topology_node_of_address(topology, 2ULL << 30) == -1);
}

Test(record_writer, the_header_comes_back_in_both_modes)
{
	for (int pipe_mode = 0; pipe_mode < 2; pipe_mode++) {
		cr_assert(specimen_write(scratch_path("a.data"), 1, pipe_mode) == 0);
		assert_specimen_header(collect(scratch_path("a.data"), true).recording);
	}
}

static struct lm_writer *start_writing(const char *path, const struct lm_recording *recording)
{
	struct lm_writer *writer;
	struct lm_error err;

	assert_ok(lm_writer_open(path, recording, NULL, &writer, &err));
	send_sample(lm_writer_sink(writer), recording, 1, 0x1000);
	assert_ok(lm_writer_flush(writer, &err));
	return writer;
}

Test(record_writer, an_unfinished_file_has_its_records_and_its_header)
{
	struct lm_writer *writer =
		start_writing(scratch_path("a.data"), keep(specimen_recording(1)));
	struct collected unfinished = collect(scratch_path("a.data"), false);

	cr_assert(unfinished.samples == 1 && lm_reader_summary(unfinished.reader)->truncated);
	assert_specimen_header(unfinished.recording);
	assert_contains(warnings_heard(), text_of("at offset %zu", (size_t)lm_writer_size(writer)));
	lm_writer_free(writer);
	cr_assert(access(scratch_path("a.data"), F_OK) != 0);
}

Test(record_writer, an_earlier_file_is_replaced_only_by_a_finished_one)
{
	char *path = write_samples("a.data", 5, false);
	struct lm_writer *abandoned = start_writing(path, clock_recording()), *finished;
	glob_t partial;

	cr_assert(glob(text_of("%s.partial-*", path), 0, NULL, &partial) == 0);
	cr_assert(collect(partial.gl_pathv[0], false).samples == 1);
	lm_writer_free(abandoned);
	cr_assert(access(partial.gl_pathv[0], F_OK) != 0 && collect(path, false).samples == 5);
	globfree(&partial);

	finished = start_writing(path, clock_recording());
	cr_assert(lm_writer_finish(finished, NULL) == 0 && collect(path, false).samples == 1);
	cr_assert_eq(collect(text_of("%s.old", path), false).samples, 5);
	lm_writer_free(finished);
}

Test(record_writer, a_writer_whose_file_was_replaced_says_so_and_spares_the_other)
{
	char *path = scratch_path("a.data");
	struct lm_writer *slower = start_writing(path, clock_recording());
	struct lm_error err;

	write_samples("a.data", 5, false);
	cr_assert_eq(lm_writer_finish(slower, &err), -ESTALE);
	assert_contains(err.message, "a.data was removed or replaced");
	lm_writer_free(slower);
	cr_assert_eq(collect(path, false).samples, 5);
}

Test(record_writer, failures_name_the_file_and_the_cause)
{
	struct lm_writer *writer;
	struct lm_error err;

	cr_assert(lm_writer_open("/absent/a.data", clock_recording(), NULL, &writer, &err) ==
		  -ENOENT);
	assert_contains(err.message, "/absent/a.data");
	assert_ok(lm_writer_open("/dev/full", clock_recording(), NULL, &writer, &err));
	cr_assert(lm_writer_flush(writer, NULL) == -ENOSPC &&
		  lm_writer_finish(writer, &err) == -ENOSPC);
	assert_contains(err.message, "/dev/full: No space left");
	lm_writer_free(writer);
}

Test(record_writer, a_file_without_records_is_not_an_unfinished_one)
{
	cr_assert(collect(write_samples("empty.data", 0, false), false).samples == 0);
	cr_assert_str_eq(warnings_heard(), "");
}

Test(record_writer, late_and_missing_ids_still_lead_to_their_events)
{
	struct lm_recording *recording = keep(specimen_recording(1));
	struct perf_event_attr attr = *lm_recording_event_at(recording, 0)->attr;
	struct lm_record record = { .type = PERF_RECORD_SAMPLE, .sample = { .id = 99 } };
	const struct lm_record_event *second = lm_recording_event_at(recording, 1), *third;
	struct lm_writer *writer;
	struct lm_error err;
	const char *text;

	assert_ok(lm_recording_add_event(recording, &attr, "third", &third, &err));
	writer = start_writing(scratch_path("a.data"), recording);
	assert_ok(lm_recording_add_id(recording, second, 99, &err));
	cr_assert(lm_recording_add_id(recording, third, 99, &err) == -EEXIST);
	record.event = second;
	assert_ok(lm_sink_deliver(lm_writer_sink(writer), &record, &err));
	record = (struct lm_record){ .type = PERF_RECORD_SAMPLE, .event = third };
	assert_ok(lm_sink_deliver(lm_writer_sink(writer), &record, &err));
	assert_ok(lm_recording_add_event(recording, &attr, "late", &record.event, &err));
	cr_assert(lm_sink_deliver(lm_writer_sink(writer), &record, &err) == -EINVAL);
	assert_ok(lm_writer_finish(writer, &err));
	lm_writer_free(writer);
	text = collect(scratch_path("a.data"), true).text;
	cr_assert(strstr(text, "event=second") && strstr(text, "event=third"), "%s", text);
}

static void write_for_perf(const char *path, bool pipe_mode)
{
	LM_OPTIONS(lm_writer_options, options, .pipe_mode = pipe_mode);
	struct lm_recording *recording = clock_recording();
	struct lm_record comm = { .type = PERF_RECORD_COMM, .comm = { 7, 7, "worker" } };
	struct lm_writer *writer;
	struct lm_error err;

	assert_ok(lm_recording_describe_machine(recording, live_context(),
						LM_TOPOLOGY_CACHES | LM_TOPOLOGY_MEMORY, &err));
	assert_ok(lm_writer_open(path, recording, &options, &writer, &err));
	assert_ok(lm_sink_deliver(lm_writer_sink(writer), &comm, &err));
	send_sample(lm_writer_sink(writer), recording, 2000000000, 0xabcd);
	assert_ok(lm_writer_finish(writer, &err));
	lm_writer_free(writer);
}

Test(record_writer, perf_reads_both_modes_without_complaint)
{
	need_program("perf");
	for (int pipe_mode = 0; pipe_mode < 2; pipe_mode++) {
		char *path = scratch_path("%d.data", pipe_mode);
		struct run script, report;

		write_for_perf(path, pipe_mode);
		script = RUN("perf", "script", "-i", path, "--header", "-I", "-F",
			     "comm,time,event,ip");
		report = RUN("perf", "report", "-i", path, "--stdio", "--sort", "comm");
		cr_assert(!script.status && !report.status && !*script.err, "%s%s", script.err,
			  report.err);
		assert_contains(script.out, "worker     2.000000: cpu-clock:              abcd");
		assert_contains(script.out, "perf version : linesman");
		assert_contains(script.out, "node0 cpu list");
		assert_contains(script.out, ": Core ID ");
		assert_contains(report.out, "100.00%  worker");
	}
}
