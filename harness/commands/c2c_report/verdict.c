#include "commands/c2c_report/verdict.h"

#include "base/escape.h"
#include "base/memory.h"
#include "output/quantity.h"

#include <inttypes.h>

#define NOTED_SHARE 0.1

static char *list_kinds(const struct report *report)
{
	static const struct {
		enum lm_c2c_sharing sharing;
		const char *words;
	} kinds[] = {
		{ LM_C2C_FALSE_SHARING, "with false sharing" },
		{ LM_C2C_MIXED_SHARING, "with false and true sharing" },
		{ LM_C2C_TRUE_SHARING, "with true sharing" },
		{ LM_C2C_SHARING_UNKNOWN, "of unknown kind" },
	};
	const char *separator = ":";
	size_t counts[LM_C2C_NOT_CONTENDED + 1] = { 0 }, total = report->verdict->contended_lines;
	size_t length;
	char *text;
	FILE *out = xmemstream(&text, &length);

	for (size_t i = 0; i < report->line_count; i++)
		counts[report->lines[i]->sharing] += !report->lines[i]->runtime;
	fprintf(out, "%zu contended cache line%s", total, plural(total));
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		size_t count = counts[kinds[i].sharing];

		if (count == total)
			fprintf(out, ", %s", kinds[i].words);
		else if (count)
			fprintf(out, "%s %zu %s", separator, count, kinds[i].words);
		separator = count ? "," : separator;
	}
	fclose(out);
	return text;
}

static char *word_headline(const struct report *report)
{
	const struct lm_c2c_verdict *verdict = report->verdict;
	uint64_t shared = report->totals->shared_lines;

	if (verdict->contended_lines)
		return list_kinds(report);
	if (verdict->outcome == LM_C2C_CONTENDED)
		return xasprintf("%" PRIu64 " shared cache line%s", shared, plural(shared));
	if (verdict->outcome == LM_C2C_CLEAN)
		return xasprintf("No contended cache line was found%s",
				 shared ? " in the program's own data" : "");
	if (verdict->doubt == LM_C2C_DOUBT_TOO_SHORT)
		return xstrdup("Too short to judge: record a longer run");
	return xasprintf("Cannot tell: %s", verdict->reason);
}

static char *word_evidence(const struct lm_c2c_totals *totals)
{
	uint64_t samples = lm_c2c_count(totals->stats, LM_C2C_NR_ENTRIES);

	if (is_inferred(totals))
		return xasprintf("Evidence: inferred from %" PRIu64
				 " timer sample%s in %s of CPU time; "
				 "%s could not be decoded.",
				 totals->ticks, plural(totals->ticks),
				 format_quantity(totals->cpu_seconds, "seconds").text,
				 format_quantity(totals->undecoded_share, "percent").text);
	return xasprintf("Evidence: %" PRIu64 " %shardware sample%s over %s.", samples,
			 totals->generated ? "generated " : "", plural(samples),
			 format_quantity(totals->seconds, "seconds").text);
}

static void add_caveat(json_t *caveats, char *sentence)
{
	json_array_append_new(caveats, json_text(sentence));
	free(sentence);
}

/* What the timer missed, where that is enough to matter. */
static void word_coverage(json_t *caveats, const struct lm_c2c_totals *totals)
{
	if (totals->unsampled_share >= NOTED_SHARE)
		add_caveat(caveats,
			   xasprintf("Up to %s of CPU time was not sampled, since threads ended "
				     "between ticks. A higher `-F` sees more of it.",
				     format_quantity(totals->unsampled_share, "percent").text));
	if (totals->unseen_thread)
		add_caveat(caveats, xasprintf("Thread %d was busy, but its accesses could hardly "
					      "ever be worked out.",
					      totals->unseen_thread));
}

static void word_runtime(json_t *caveats, const struct report *report)
{
	bool timed = is_inferred(report->totals);
	const char *runtime = NULL;
	size_t count = 0;
	double share = 0;

	for (size_t i = 0; i < report->line_count; i++) {
		const struct lm_c2c_line *line = report->lines[i];

		if (!line->runtime)
			continue;
		runtime =
			runtime && strcmp(runtime, line->runtime) != 0 ? "runtimes" : line->runtime;
		share += timed ? line->cpu_time_share : line->share;
		count++;
	}
	if (count)
		add_caveat(caveats,
			   xasprintf("%s of %s went to %zu line%s that only %s used, which the "
				     "program cannot rearrange.",
				     format_quantity(share, "percent").text,
				     timed ? "CPU time" : "the contention", count, plural(count),
				     runtime));
}

static json_t *word_caveats(const struct report *report)
{
	const struct lm_c2c_totals *totals = report->totals;
	json_t *caveats = json_array();

	if (totals->generated)
		add_caveat(caveats,
			   xstrdup("This recording was generated. It measures no machine."));
	if (totals->blind_reason)
		add_caveat(caveats, xasprintf("HITM cannot be observed here: %s. Record with "
					      "`--source timer` instead.",
					      totals->blind_reason));
	if (totals->detached)
		add_caveat(caveats, xstrdup("The kernel detached the events from a privileged "
					    "program, which went unseen. Record a copy of it "
					    "without setuid or file capabilities."));
	else if (totals->too_short)
		add_caveat(caveats, xstrdup("The run was too short to rule out contention on any "
					    "line that is not listed."));
	if (totals->took_turns)
		add_caveat(caveats, xstrdup("The threads took turns, and so could not contend. "
					    "Record on two or more idle CPUs."));
	word_coverage(caveats, totals);
	word_runtime(caveats, report);
	if (totals->truncated)
		add_caveat(caveats,
			   xstrdup("The file is cut short, and only its first part counts."));
	if (totals->lost)
		add_caveat(caveats, xasprintf("The kernel lost %" PRIu64 " record%s, so shares may "
					      "be skewed.",
					      totals->lost, plural(totals->lost)));
	if (totals->jit_share > 0)
		add_caveat(caveats,
			   xasprintf("%s of CPU time went to JIT code, which is not judged.",
				     format_quantity(totals->jit_share, "percent").text));
	if (totals->shared_l2)
		add_caveat(caveats, xstrdup("Threads ran on cores that share an L2 cache, and "
					    "contention between "
					    "those goes unseen. `--source timer` sees it."));
	if (report->verdict->doubt == LM_C2C_DOUBT_REFILLS)
		add_caveat(caveats,
			   xasprintf("%s of the loads hit a fill buffer on a few lines "
				     "without HITM. `--source timer` tells whether "
				     "threads fight over those.",
				     format_quantity(totals->refill_share, "percent").text));
	if (report->verdict->uncounted_transfers)
		add_caveat(
			caveats,
			xasprintf(
				"%" PRIu64
				" loads from another core's cache have no address, and so no line.",
				report->verdict->uncounted_transfers));
	if (!report->line_count && totals->shared_lines && !report->style.totals_only)
		add_caveat(caveats, xasprintf("No line has 0.1%% of the metric of `-d %s`. Choose "
					      "another, or `--show-all`.",
					      lm_c2c_display_name(totals->display)));
	return caveats;
}

struct report_verdict *report_verdict_new(const struct report *report)
{
	struct report_verdict *verdict = xcalloc(1, sizeof(*verdict));

	verdict->headline = word_headline(report);
	verdict->evidence = word_evidence(report->totals);
	verdict->caveats = word_caveats(report);
	return verdict;
}

void report_verdict_free(struct report_verdict *verdict)
{
	if (!verdict)
		return;
	free(verdict->headline);
	free(verdict->evidence);
	json_decref(verdict->caveats);
	free(verdict);
}
