/* Probe `c2c`: records a command's memory accesses, and finds the lines that it fights over. */
#include "base/command_line.h"
#include "base/memory.h"
#include "probe/c2c_objects.h"
#include "probe/probe.h"

#include <linesman/c2c_recorder.h>

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#define RECORDING "perf.data"
#define NOTED_FINDINGS 5
#define NOTED_OFFSETS 4

DEFINE_AUTO(lm_c2c);

struct session {
	struct lm_context *context;
	struct lm_c2c_recorder_options options;
	struct lm_c2c_recorder *recording;
};

static struct lm_c2c_recorder *recording_of(const struct instrument *instrument)
{
	return ((const struct session *)instrument->user)->recording;
}

static int open_recording(struct instrument *instrument, struct lm_error *err)
{
	struct session *session = instrument->user;
	int ret = lm_c2c_recorder_new(session->context, instrument->target, &session->options,
				      &session->recording, err)
			  ?: lm_c2c_recorder_start(session->recording, err);

	if (ret)
		return ret;
	instrument->fd = lm_c2c_recorder_fd(session->recording);
	instrument->totals = lm_c2c_recorder_summary(session->recording)->totals;
	return 0;
}

static int enable(struct instrument *instrument, struct lm_error *err)
{
	return lm_c2c_recorder_enable(recording_of(instrument), err);
}

static int disable(struct instrument *instrument, struct lm_error *err)
{
	return lm_c2c_recorder_disable(recording_of(instrument), err);
}

static int drain(struct instrument *instrument, struct lm_error *err)
{
	return lm_c2c_recorder_drain(recording_of(instrument), err);
}

static int finish(struct instrument *instrument, struct lm_error *err)
{
	return lm_c2c_recorder_finish(recording_of(instrument), err);
}

static enum lm_c2c_record_with choose_source(const struct measurement *measurement)
{
	const char *source = with_text(measurement->with, "source", "auto");

	if (strcmp(source, "auto") != 0)
		return strcmp(source, "timer") == 0 ? LM_C2C_WITH_TIMER : LM_C2C_WITH_HARDWARE;
	if (measurement->evidence == EVIDENCE_HARDWARE)
		return LM_C2C_WITH_HARDWARE;
	return measurement->evidence == EVIDENCE_INFERRED ? LM_C2C_WITH_TIMER : LM_C2C_WITH_BEST;
}

static int measure(struct measurement *measurement, struct lm_error *err)
{
	const json_t *with = measurement->with;
	AUTOFREE char *path = xasprintf("%s/" RECORDING, measurement->folder);
	LM_OPTIONS(lm_memory_options, memory,
		   .frequency = (uint64_t)with_number(with, "frequency", 0),
		   .load_latency = (unsigned int)with_number(with, "load-latency", 0),
		   .user_only = !with_flag(with, "kernel", false),
		   .physical_addresses = with_flag(with, "physical-addresses", false));
	struct session session = { .context = measurement->context };
	struct instrument instrument = { .user = &session,
					 .over_regions = measures_regions(measurement),
					 .open = open_recording,
					 .enable = enable,
					 .disable = disable,
					 .drain = drain,
					 .finish = finish };
	int ret;

	session.options = (struct lm_c2c_recorder_options){
		.size = sizeof(session.options),
		.path = path,
		.source = choose_source(measurement),
		.memory = &memory,
		.command_line = command_line(),
		.no_watchpoints = !with_flag(with, "watchpoints", true),
		.start_disabled = instrument.over_regions,
	};
	json_object_set_new(measurement->readings, "bundled", json_boolean(measurement->bundled));
	ret = record_command(measurement->recorder, &instrument, err);
	lm_c2c_recorder_free(session.recording);
	return ret;
}

static bool name_matches(const char *pattern, const char *name)
{
	/* Brackets are far more often an array's than a pattern's. */
	return name && (strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0);
}

static bool is_allowed(const json_t *with, const struct lm_c2c_line *line)
{
	const json_t *entry;
	size_t index;

	json_array_foreach(json_object_get(with, "allow"), index, entry) {
		const char *pattern = json_string_value(entry);

		if (name_matches(pattern, line->object) || name_matches(pattern, line->type))
			return true;
		for (size_t i = 0; i < line->access_count; i++)
			if (name_matches(pattern, line->accesses[i]->field))
				return true;
	}
	return false;
}

/* "false-sharing on stats (stats.c:12), 61% of the contention: stats.hits at worker.c:40, ..." */
static void note_finding(struct evaluation *evaluation, const struct lm_c2c_finding *finding)
{
	const struct lm_c2c_line *line = finding->lines[0];
	AUTOFREE char *text = NULL;
	unsigned int last_offset = UINT32_MAX;
	size_t length, shown = 0;
	FILE *out = xmemstream(&text, &length);

	fprintf(out, "%s%s on %s", finding->latent ? "latent " : "",
		lm_c2c_sharing_name(line->sharing), line->object ?: "a line");
	if (line->declaration)
		fprintf(out, " (%s)", line->declaration);
	else
		fprintf(out, " (0x%" PRIx64 ")", line->address);
	fprintf(out, ", %.0f%% of the contention", finding->share * 100);
	for (size_t i = 0; i < line->access_count && shown < NOTED_OFFSETS; i++) {
		const struct lm_c2c_access *access = line->accesses[i];

		if (access->offset == last_offset)
			continue;
		last_offset = access->offset;
		fputs(shown++ ? ", " : ": ", out);
		if (access->field)
			fputs(access->field, out);
		else
			fprintf(out, "offset %u", access->offset);
		if (access->code->source || access->code->symbol)
			fprintf(out, " at %s", access->code->source ?: access->code->symbol);
	}
	fclose(out);
	evaluation_note(evaluation, "%s", text);
}

enum kind {
	KIND_FALSE,
	KIND_TRUE,
	KIND_UNKNOWN,
	KIND_ALLOWED,
	KIND_COUNT,
};

struct tally {
	double findings;
	double lines;
	double share;
	double cpu_share;
};

static enum kind kind_of(const json_t *with, const struct lm_c2c_line *line)
{
	if (is_allowed(with, line))
		return KIND_ALLOWED;
	if (lm_c2c_shares_falsely(line))
		return KIND_FALSE;
	return line->sharing == LM_C2C_TRUE_SHARING ? KIND_TRUE : KIND_UNKNOWN;
}

/* Its kind is that of its first line that `allow` does not name. Other lines count by themselves.
 */
static enum kind tally_finding(const json_t *with, const struct lm_c2c_finding *finding,
			       struct tally *tallies)
{
	enum kind whole = KIND_ALLOWED;
	double share = finding->share, cpu_share = finding->cpu_time_share;

	for (size_t i = 0; i < finding->line_count; i++) {
		const struct lm_c2c_line *line = finding->lines[i];
		enum kind kind = kind_of(with, line);

		tallies[kind].lines++;
		whole = whole == KIND_ALLOWED ? kind : whole;
		if (kind == whole && kind != KIND_ALLOWED)
			continue;
		tallies[kind].share += line->share;
		tallies[kind].cpu_share += line->cpu_time_share;
		share -= line->share;
		cpu_share -= line->cpu_time_share;
	}
	tallies[whole].findings++;
	tallies[whole].share += MAX(share, 0);
	tallies[whole].cpu_share += MAX(cpu_share, 0);
	return whole;
}

static void report_findings(struct evaluation *evaluation, const struct lm_c2c *c2c,
			    struct tally *tallies)
{
	static const char *const names[] = { "false_sharing", "true_sharing", "unknown_sharing",
					     "allowed" };
	bool timed = lm_c2c_totals(c2c)->evidence == LM_C2C_INFERRED;
	const struct lm_c2c_finding *finding;
	size_t rank, noted = 0;

	for (rank = 0; (finding = lm_c2c_finding(c2c, rank)); rank++) {
		enum kind kind = tally_finding(evaluation->with, finding, tallies);

		if ((rank == 0 || kind == KIND_FALSE) && kind != KIND_ALLOWED &&
		    noted++ < NOTED_FINDINGS)
			note_finding(evaluation, finding);
	}
	evaluation_metric(evaluation, (double)rank, "findings");
	evaluation_metric(evaluation, tallies[KIND_FALSE].findings, "false_sharing.findings");
	evaluation_metric(evaluation, (double)lm_c2c_verdict(c2c)->contended_lines, "lines");
	for (int kind = 0; kind < KIND_COUNT; kind++) {
		evaluation_metric(evaluation, tallies[kind].lines, "%s.lines", names[kind]);
		evaluation_metric(evaluation, tallies[kind].share, "%s.share", names[kind]);
		if (timed)
			evaluation_metric(evaluation, tallies[kind].cpu_share, "%s.cpu_share",
					  names[kind]);
	}
}

static void report_totals(struct evaluation *evaluation, const struct lm_c2c_totals *totals)
{
	double samples = (double)lm_c2c_count(totals->stats, LM_C2C_NR_ENTRIES);

	evaluation_metric(evaluation, samples, "samples");
	evaluation_metric(evaluation, (double)totals->lost, "lost");
	if (totals->evidence == LM_C2C_INFERRED) {
		evaluation_metric(evaluation, totals->cpu_seconds, "cpu_seconds");
		evaluation_metric(evaluation, totals->undecoded_share, "undecoded_share");
		evaluation_metric(evaluation, totals->jit_share, "jit_share");
		return;
	}
	evaluation_metric(evaluation, (double)lm_c2c_count(totals->stats, LM_C2C_LOAD), "loads");
	evaluation_metric(evaluation, (double)lm_c2c_count(totals->stats, LM_C2C_STORE), "stores");
	evaluation_metric(evaluation, (double)lm_c2c_count(totals->stats, LM_C2C_NOPARSE) / samples,
			  "unparsed_share");
	if (!totals->blind_reason)
		evaluation_metric(evaluation, (double)lm_c2c_transfers(totals->stats), "transfers");
}

/* Why finding little or no false sharing proves nothing, with the remedy; or NULL. */
static char *word_doubt(const struct lm_c2c *c2c, double unknown_share)
{
	const struct lm_c2c_verdict *verdict = lm_c2c_verdict(c2c);
	const struct lm_c2c_totals *totals = lm_c2c_totals(c2c);

	switch (verdict->doubt) {
	case LM_C2C_DOUBT_MOSTLY_LOST:
		return xasprintf("the kernel lost %" PRIu64 " samples, which is most of them; "
				 "lower `frequency`",
				 totals->lost);
	case LM_C2C_DOUBT_TOO_SHORT:
		return xasprintf("the program ran too briefly to judge (%" PRIu64 " samples); "
				 "run it for longer or raise `frequency`",
				 totals->ticks ?: totals->samples);
	case LM_C2C_DOUBT_TOOK_TURNS:
		return xstrdup("the threads took turns and hardly ever ran at once, so "
			       "nothing could contend; other work had the CPUs, or the program is "
			       "confined to one");
	case LM_C2C_DOUBT_UNSAMPLED:
		return xasprintf("%.0f%% of the CPU time went to threads that ended between ticks; "
				 "raise `frequency`",
				 totals->unsampled_share * 100);
	case LM_C2C_DOUBT_UNSEEN_CODE:
		return xasprintf("%.0f%% of the CPU time went to code whose accesses cannot be "
				 "worked out, such as a JIT compiler's",
				 verdict->unseen_share * 100);
	case LM_C2C_DOUBT_UNCOUNTED:
	case LM_C2C_DOUBT_ONE_L2:
		return xasprintf("%s; use `source: timer`", verdict->reason);
	case LM_C2C_DOUBT_UNKNOWN_KIND:
		/* @unknown_share leaves out the lines that are allowed. */
		if (unknown_share <= LM_C2C_MOSTLY)
			return NULL;
		return xasprintf(
			"%.0f%% of the contention is on lines whose sharing could not be told; %s",
			unknown_share * 100,
			totals->evidence == LM_C2C_INFERRED
				? "run the program for longer or raise `frequency`"
				: "is the program's binary still there?");
	default:
		return verdict->reason ? xstrdup(verdict->reason) : NULL;
	}
}

/* A user's program has no ground truth to say that it ran as meant, so a pass must be earned. */
static void doubt_a_pass(struct evaluation *evaluation, const struct lm_c2c *c2c,
			 double unknown_share)
{
	const struct lm_c2c_totals *totals = lm_c2c_totals(c2c);
	AUTOFREE char *doubt = word_doubt(c2c, unknown_share);

	if (totals->blind_reason)
		evaluation_skip(evaluation, "%s; use `source: timer`", totals->blind_reason);
	else if (doubt)
		evaluation_doubt(evaluation, "%s", doubt);
}

static int evaluate(struct evaluation *evaluation, struct lm_error *err)
{
	const struct ground_truth *truth = evaluation->truth;
	AUTOFREE char *path = xasprintf("%s/" RECORDING, evaluation->folder);
	AUTOFREE struct lm_c2c_range *keep = xcalloc(truth->object_count, sizeof(*keep));
	LM_OPTIONS(lm_c2c_options, options, .coalesce = LM_C2C_BY_TID | LM_C2C_BY_IADDR,
		   .by_backing = true, .keep = keep, .keep_count = truth->object_count);
	struct tally tallies[KIND_COUNT] = { 0 };
	const struct lm_c2c_totals *totals;
	AUTO(lm_c2c) *c2c = NULL;
	int ret;

	for (size_t i = 0; i < truth->object_count; i++)
		keep[i] = (struct lm_c2c_range){ truth->objects[i].address, truth->objects[i].size,
						 0 };
	ret = lm_c2c_read_file(evaluation->context, path, &options, &c2c, err);
	if (ret)
		return ret;
	totals = lm_c2c_totals(c2c);
	if (totals->truncated)
		return LM_FAIL(err, -EBADMSG, "%s is cut short, so its totals would be wrong",
			       path);
	evaluation->evidence =
		totals->evidence == LM_C2C_HARDWARE ? EVIDENCE_HARDWARE : EVIDENCE_INFERRED;
	if (totals->generated)
		evaluation_generated(evaluation);
	report_totals(evaluation, totals);
	report_findings(evaluation, c2c, tallies);
	report_objects(evaluation, c2c);
	if (!json_is_true(json_object_get(evaluation->readings, "bundled")))
		doubt_a_pass(evaluation, c2c, tallies[KIND_UNKNOWN].share);
	else if (with_flag(evaluation->with, "physical-addresses", false))
		need_memory_blocks(evaluation, totals->topology);
	return 0;
}

static const struct probe_option options[] = {
	OPTION_OVER,
	{ "source", WITH_CHOICE,
	  "the check's `evidence` decides; else hardware where it shows HITM",
	  .choices = "auto|hardware|timer" },
	{ "frequency", WITH_INTEGER, "samples a second", .minimum = 1, .maximum = 100000 },
	{ "load-latency", WITH_INTEGER, "the least latency of a sampled load, in cycles",
	  .minimum = 3, .maximum = 65535 },
	{ "kernel", WITH_FLAG, .description = "sample the kernel's accesses too" },
	{ "physical-addresses", WITH_FLAG, .description = "record them, to find each line's node" },
	{ "watchpoints", WITH_FLAG, .description = "false keeps the timer source from using them" },
	{ "allow", WITH_LIST,
	  .description =
		  "variables, types or fields, with * as a wildcard, whose lines count under "
		  "`allowed` and nowhere else" },
	{ 0 },
};

static const struct probe_metric metrics[] = {
	{ "samples", .description = "memory samples, or accesses that the timer source recovered" },
	{ "lost", "records that the kernel dropped", NULL, BETTER_LOWER },
	{ "findings", .description = "causes of contention, as `c2c report` lists them" },
	{ "false_sharing.findings", "those whose sharing is false or mixed", NULL, BETTER_LOWER },
	{ "lines", .description = "their lines; a runtime's own count nowhere" },
	{ "false_sharing.lines", "those whose sharing is false or mixed", NULL, BETTER_LOWER },
	{ "false_sharing.share", .description = "their part of all contention, from 0 to 1" },
	{ "false_sharing.cpu_share", "their part of all CPU time; inferred only", NULL,
	  BETTER_LOWER },
	{ "true_sharing.lines", .description = "those on which threads use the same bytes" },
	{ "true_sharing.share", .description = "their part of all contention" },
	{ "true_sharing.cpu_share", .description = "their part of all CPU time; inferred only" },
	{ "unknown_sharing.lines", .description = "those without a verdict" },
	{ "unknown_sharing.share", .description = "their part of all contention" },
	{ "unknown_sharing.cpu_share", .description = "their part of all CPU time; inferred only" },
	{ "allowed.lines", .description = "those that `allow` names" },
	{ "allowed.share", .description = "their part of all contention" },
	{ "allowed.cpu_share", .description = "their part of all CPU time; inferred only" },
	{ "cpu_seconds", "CPU time sampled; inferred only", "s", BETTER_NEITHER },
	{ "undecoded_share", .description = "the part of it whose accesses were not worked out" },
	{ "jit_share", .description = "the part of it in generated code that was not read" },
	{ "loads", .description = "load samples; hardware only" },
	{ "stores", .description = "store samples; hardware only" },
	{ "transfers",
	  .description = "loads served by another core's cache: HITM, or peer on Arm" },
	{ "unparsed_share",
	  .description = "the part of the samples that are neither; hardware only" },
	{ 0 },
};

static const struct probe c2c_probe = {
	.name = "c2c",
	.summary = "records memory accesses and finds the cache lines that threads fight over",
	.evidence = EVIDENCE_INFERRED,
	.statistical = true,
	.options = options,
	.metrics = metrics,
	.list_metrics = list_object_metrics,
	.measure = measure,
	.evaluate = evaluate,
};
REGISTER(probe, c2c_probe);
