/* Kernels whose tracepoints lie, made by rewriting the samples of a real run. */
#include "tests/faults/fault.h"

#include "recorder/tracing.h"
#include "support/scratch.h"

enum damage {
	DROP, /* one sample */
	DOUBLE, /* likewise */
	DAMAGE_FIELD, /* its last byte that counts, in every sample */
	FORGET_LOSSES,
};

struct lie {
	enum damage damage;
	const char *field;
};

struct rewriting {
	const struct lie *lie;
	struct tracepoint_formats formats;
	struct lm_sink output;
	size_t samples;
};

static void damage_field(const struct lm_tracepoint *format, const char *name,
			 struct lm_sample *sample)
{
	static uint64_t payload[LM_RECORD_SIZE_LIMIT / 8];
	const struct lm_tracepoint_field *field;
	struct lm_bytes bytes;

	sample->raw.data = memcpy(payload, sample->raw.data, sample->raw.size);
	if (!lm_tracepoint_field_find(format, name, LM_FIELD_ANY, &field, NULL) &&
	    !lm_tracepoint_field_bytes(field, sample, &bytes, NULL))
		((char *)bytes.data)[bytes.size - 1] ^= 0x40;
}

static int rewrite(void *user, const struct lm_record *record, struct lm_error *err)
{
	struct rewriting *rewriting = user;
	const struct lm_tracepoint *format = tracepoint_of(&rewriting->formats, record);
	enum damage damage = rewriting->lie->damage;
	struct lm_record changed = *record;
	bool chosen = format && ++rewriting->samples == 2;

	if (!format && (damage != FORGET_LOSSES || record->type != PERF_RECORD_LOST))
		return lm_sink_deliver(rewriting->output, record, err);
	/* A run that lost nothing is made to lose one. */
	if (!format || (chosen && (damage == DROP || damage == FORGET_LOSSES)))
		return 0;
	if (chosen && damage == DOUBLE)
		lm_sink_deliver(rewriting->output, record, err);
	changed.bytes = NULL;
	if (damage == DAMAGE_FIELD)
		damage_field(format, rewriting->lie->field, &changed.sample);
	return lm_sink_deliver(rewriting->output, &changed, err);
}

static void tell_lie(struct fault_run *run)
{
	struct rewriting rewriting = { .lie = run->data };
	char *path = text_of("%s/trace.data", run->folder);
	struct lm_reader *reader;
	struct lm_writer *writer;
	struct lm_error err;

	if (!run->faulty)
		return;
	assert_ok(lm_reader_open(live_context(), path, NULL, &reader, &err));
	assert_ok(tracepoint_formats_load(&rewriting.formats, lm_reader_recording(reader), NULL,
					  &err));
	assert_ok(lm_writer_open(path, lm_reader_recording(reader), NULL, &writer, &err));
	rewriting.output = lm_writer_sink(writer);
	assert_ok(lm_reader_read(reader, (struct lm_sink){ rewrite, &rewriting }, &err));
	assert_ok(lm_writer_finish(writer, &err));
	lm_writer_free(writer);
	tracepoint_formats_release(&rewriting.formats);
	lm_reader_free(reader);
}

#define LIE(name, check, breaks_, ...)                                                    \
	{                                                                                 \
		name, "tracepoints/" check, tell_lie, &(const struct lie){ __VA_ARGS__ }, \
			.live = true, .breaks = breaks_                                   \
	}

static const struct fault rows[] = {
	LIE("a record is dropped", "syscall-count", "records", .damage = DROP),
	LIE("a record is doubled", "syscall-count", "records", .damage = DOUBLE),
	LIE("an argument's top is wrong", "syscall-arguments", "matched", DAMAGE_FIELD, "offset"),
	LIE("the sixth register is wrong", "syscall-registers", "matched", DAMAGE_FIELD, "args"),
	LIE("a result's sign is wrong", "syscall-results", "matched", DAMAGE_FIELD, "ret"),
	LIE("losses go unreported", "lost-accounting", "lost", .damage = FORGET_LOSSES),
	LIE("the leaving thread is wrong", "sched-switch", "unstated", DAMAGE_FIELD, "prev_pid"),
	LIE("the next thread is wrong", "sched-switch", "matched", DAMAGE_FIELD, "next_pid"),
	LIE("fault addresses are wrong", "fault-addresses", "matched", DAMAGE_FIELD, "address"),
	LIE("a page faults twice", "fault-addresses", "unstated", .damage = DOUBLE),
	LIE("a code's sign is wrong", "signals", "matched", DAMAGE_FIELD, "code"),
	LIE("a name's end is wrong", "thread-names", "matched", DAMAGE_FIELD, "newcomm"),
	LIE("a path's end is wrong", "fork-and-exec", "matched", DAMAGE_FIELD, "filename"),
};
FAULT_TABLE(tracepoints, rows);
