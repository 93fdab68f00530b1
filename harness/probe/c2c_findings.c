#include "probe/c2c_findings.h"

#include "base/memory.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#define NOTED_FINDINGS 5
#define NOTED_OFFSETS 4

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

/* Its kind is that of its first line that `allow` does not name. Other lines count apart. */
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

double report_findings(struct evaluation *evaluation, const struct lm_c2c *c2c)
{
	static const char *const names[] = { "false_sharing", "true_sharing", "unknown_sharing",
					     "allowed" };
	bool timed = lm_c2c_totals(c2c)->evidence == LM_C2C_INFERRED;
	const struct lm_c2c_finding *finding;
	struct tally tallies[KIND_COUNT] = { 0 };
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
	return tallies[KIND_UNKNOWN].share;
}
