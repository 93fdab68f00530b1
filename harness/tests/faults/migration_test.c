/* A migration tracepoint that disagrees with where the pages went. */
#include "tests/faults/fault.h"

#include "support/scratch.h"

#include <linesman/tracepoint.h>

#define EVENTS "sys/kernel/tracing/events/"
#define TRACEPOINT_ID 7
#define PAGES 64

static struct lm_error err;

static struct lm_recording *describe_tracepoint(const struct lm_record_event **event)
{
	const struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					      .config = TRACEPOINT_ID,
					      .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_RAW };
	struct lm_recording *recording;

	scratch_file(EVENTS "header_page", "");
	scratch_file(EVENTS "header_event", "");
	scratch_file(EVENTS "migrate/mm_migrate_pages/id", text_of("%d\n", TRACEPOINT_ID));
	scratch_file(
		EVENTS "migrate/mm_migrate_pages/format",
		text_of("name: mm_migrate_pages\nID: %d\nformat:\n"
			"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
			"\tfield:unsigned long succeeded;\toffset:8;\tsize:8;\tsigned:0;\n\n"
			"print fmt: \"%%lu\", REC->succeeded\n",
			TRACEPOINT_ID));
	assert_ok(lm_recording_new(&recording, &err));
	assert_ok(
		lm_recording_add_event(recording, &attr, "migrate:mm_migrate_pages", event, &err));
	assert_ok(lm_recording_describe_tracepoints(recording, fixture_context(), &err));
	return keep(recording);
}

static void write_migration(struct fault_run *run)
{
	const uint64_t payload[] = { TRACEPOINT_ID, run->faulty ? PAGES - 1 : PAGES };
	struct lm_record record = { .type = PERF_RECORD_SAMPLE };
	struct lm_recording *recording = describe_tracepoint(&record.event);
	struct lm_writer *writer;

	state_truth(run, "value pages %d", PAGES);
	state_truth(run, "value placed %d", PAGES);
	state_truth(run, "value reported %d", PAGES);
	state_truth(run, "value left 0");
	record.sample =
		(struct lm_sample){ .event = record.event, .raw = { payload, sizeof(payload) } };
	assert_ok(lm_writer_open(text_of("%s/trace.data", run->folder), recording, NULL, &writer,
				 &err));
	assert_ok(lm_sink_deliver(lm_writer_sink(writer), &record, &err));
	assert_ok(lm_writer_finish(writer, &err));
	lm_writer_free(writer);
}

static const struct fault rows[] = {
	{ "a moved page not reported", "numa/migrate-tracepoint", write_migration,
	  .breaks = "sum.succeeded" },
};
FAULT_TABLE(migration, rows);
