#include "c2c/passes/survey.h"

#include "c2c/passes/call_path.h"

#include <string.h>

#define DEFAULT_LINE_SIZE 64
#define POWER_LINE_SIZE 128

/* perf lists the lines that have at least this share of the display metric. */
#define LISTED_SHARE 0.001

/*
 * Judging costs far more than counting, and a verdict is settled long before this many HITM or
 * peer samples. Past that, a line's judge hears evenly spaced stretches of its samples.
 */
#define JUDGED_IN_RECORDING 16384
#define JUDGED_ON_LINE 128

static bool is_from_timer_source(const struct lm_recording *recording)
{
	const uint64_t fields = PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_RAW;
	const struct lm_record_event *event;
	bool accesses = false, ticks = false;

	for (size_t i = 0; (event = lm_recording_event_at(recording, i)); i++) {
		const struct perf_event_attr *attr = event->attr;

		if (attr->type != PERF_TYPE_SOFTWARE)
			continue;
		accesses |= attr->config == PERF_COUNT_SW_DUMMY &&
			    (attr->sample_type & fields) == fields;
		ticks |= attr->config == PERF_COUNT_SW_CPU_CLOCK &&
			 attr->sample_type & PERF_SAMPLE_RAW;
	}
	return accesses && ticks;
}

static unsigned int line_size_of(const struct lm_recording *recording, const char *architecture)
{
	unsigned int size = lm_topology_line_size(lm_recording_topology(recording));

	if (size >= 16 && size <= LM_JUDGE_LINE_LIMIT && powerof2(size))
		return size;
	return strncmp(architecture, "ppc", 3) ? DEFAULT_LINE_SIZE : POWER_LINE_SIZE;
}

static unsigned int sources_of(enum lm_c2c_display display)
{
	if (display == LM_C2C_DISPLAY_PEER)
		return 1 << LM_C2C_FROM_LOCAL_PEER | 1 << LM_C2C_FROM_REMOTE_PEER;
	return (display != LM_C2C_DISPLAY_REMOTE) << LM_C2C_FROM_LOCAL_HITM |
	       (display != LM_C2C_DISPLAY_LOCAL) << LM_C2C_FROM_REMOTE_HITM;
}

static bool has_atom_stores(const struct lm_recording *recording)
{
	const struct lm_record_event *event;

	for (size_t i = 0; (event = lm_recording_event_at(recording, i)); i++)
		if (lm_is_atom_store(event->attr))
			return true;
	return false;
}

/* Waits for the first sample, since a pipe describes its events and its machine as it goes. */
void lm_c2c_begin(struct lm_c2c *c2c)
{
	static const enum lm_c2c_counter metrics[] = {
		[LM_C2C_DISPLAY_TOTAL] = LM_C2C_TOT_HITM,  [LM_C2C_DISPLAY_LOCAL] = LM_C2C_LCL_HITM,
		[LM_C2C_DISPLAY_REMOTE] = LM_C2C_RMT_HITM, [LM_C2C_DISPLAY_PEER] = LM_C2C_TOT_PEER,
		[LM_C2C_DISPLAY_TIME] = LM_C2C_TOT_HITM,
	};
	const char *architecture =
		lm_recording_text(c2c->recording, LM_RECORDING_ARCHITECTURE) ?: "";
	bool arm = !strcmp(architecture, "aarch64") || !strcmp(architecture, "arm64");
	struct lm_c2c_totals *totals = &c2c->totals;

	c2c->begun = true;
	c2c->unwinds = lm_c2c_can_unwind(c2c->recording);
	totals->line_size = line_size_of(c2c->recording, architecture);
	if (c2c->options.double_line)
		totals->line_size = MIN(2 * totals->line_size, LM_JUDGE_LINE_LIMIT);
	totals->display = c2c->options.display;
	if (is_from_timer_source(c2c->recording)) {
		totals->evidence = LM_C2C_INFERRED;
		totals->display = LM_C2C_DISPLAY_TIME;
		c2c->options.by_backing = true;
	} else if (!totals->display || totals->display == LM_C2C_DISPLAY_TIME) {
		totals->display = arm ? LM_C2C_DISPLAY_PEER : LM_C2C_DISPLAY_TOTAL;
	}
	c2c->metric = metrics[totals->display];
	c2c->ranked_sources = sources_of(totals->display);
	if (starts_with(lm_recording_text(c2c->recording, LM_RECORDING_CPU_ID) ?: "",
			"AuthenticAMD"))
		c2c->classes.traits = LM_SAMPLE_OF_AMD;
	c2c->has_atom_stores = has_atom_stores(c2c->recording);
	lm_key_maker_begin(&c2c->keys, totals->line_size, c2c->options.by_backing);
}

bool lm_c2c_keeps(const struct lm_c2c *c2c, uint64_t address, pid_t pid)
{
	uint64_t start = address & -(uint64_t)c2c->totals.line_size;

	for (size_t i = 0; i < c2c->options.keep_count; i++) {
		const struct lm_c2c_range *range = &c2c->options.keep[i];

		if (range->size && (!range->pid || range->pid == pid) &&
		    (start - range->start < range->size ||
		     range->start - start < c2c->totals.line_size))
			return true;
	}
	return false;
}

int lm_c2c_survey(struct lm_c2c *c2c, const struct lm_observation *seen)
{
	const struct lm_sample_class *class = lm_class_at(&c2c->classes, seen->class);
	struct lm_line *line = lm_c2c_meet_line(c2c, seen);

	if (!line)
		return -ENOMEM;
	if (!line->sampled)
		line->first_tid = seen->tid;
	line->sampled = true;
	line->kept |= c2c->options.keep_count && lm_c2c_keeps(c2c, seen->access.address, seen->pid);
	line->written |= class->raises[LM_C2C_STORE];
	line->metric += lm_c2c_kind_of(c2c, seen->class).metric;
	if (!lm_c2c_is_inferred(c2c)) {
		line->shared |= class->shares;
		return 0;
	}
	line->shared |= seen->tid != line->first_tid;
	line->stalled |= seen->weight > 0;
	return lm_spreads_add(&c2c->spreads, seen, &line->key, c2c->totals.line_size);
}

/* The best example of a spread shows two threads, a write and a stall. */
static int worth_as_example(const struct lm_line *lines, size_t link)
{
	const struct lm_line *line = link ? &lines[link - 1] : NULL;

	return line ? 1 + 4 * line->written + 2 * line->shared + line->stalled : 0;
}

static void choose_examples(struct lm_c2c *c2c)
{
	struct lm_line *lines = (struct lm_line *)c2c->lines.entries;

	for (size_t link = 1; c2c->spreads.count && link <= c2c->lines.count; link++) {
		struct lm_spread *spread = lm_spread_of(&c2c->spreads, &lines[link - 1].key);

		for (size_t i = 0; spread && i < LM_SPREAD_EXAMPLES; i++) {
			size_t *example = &spread->examples[i];

			if (worth_as_example(lines, link) <= worth_as_example(lines, *example))
				continue;
			if (*example)
				lines[*example - 1].example = false;
			*example = link;
			lines[link - 1].example = true;
			break;
		}
	}
}

/* With inferred evidence this only makes a candidate, and the verdict decides. */
static bool deserves_listing(const struct lm_c2c *c2c, const struct lm_line *line, uint64_t total)
{
	if (lm_c2c_is_inferred(c2c))
		return c2c->options.show_all || line->example || (line->shared && line->written);
	if (c2c->options.totals_only)
		return false;
	return c2c->options.show_all ||
	       (total && (double)line->metric / (double)total >= LISTED_SHARE);
}

static int prepare_detail(struct lm_c2c *c2c)
{
	struct lm_relay_crew crew = { .consume = lm_detail_count, .close = lm_detail_close };

	for (size_t track = 0; track < LM_RELAY_TRACKS; track++) {
		struct lm_detail_counter *counter = crew.users[track] = &c2c->counters[track];

		counter->classes = &c2c->classes;
		counter->topology = lm_recording_topology(c2c->recording);
		counter->coalesce = c2c->options.coalesce;
		counter->line_size = c2c->totals.line_size;
		counter->inferred = lm_c2c_is_inferred(c2c);
		counter->lines = c2c->details;
		counter->rows = LM_TABLE(struct lm_row_key, struct lm_row);
	}
	c2c->relay = lm_relay_new(lm_hot_sample_size(lm_c2c_is_inferred(c2c)), &crew);
	return c2c->relay ? 0 : -ENOMEM;
}

int lm_c2c_choose_lines(struct lm_c2c *c2c)
{
	struct lm_line *lines = (struct lm_line *)c2c->lines.entries;
	uint64_t total = 0;
	size_t chosen = 0;

	if (!c2c->begun)
		lm_c2c_begin(c2c);
	if (lm_spreads_settle(&c2c->spreads, c2c->totals.line_size))
		return -ENOMEM;
	choose_examples(c2c);
	for (size_t i = 0; i < c2c->lines.count; i++)
		total += lines[i].metric;
	for (size_t i = 0; i < c2c->lines.count; i++) {
		lines[i].listed = deserves_listing(c2c, &lines[i], total);
		chosen += lines[i].listed || lines[i].kept;
	}
	c2c->details = lm_c2c_allocate(c2c, chosen, sizeof(*c2c->details));
	if (!c2c->details)
		return -ENOMEM;
	for (size_t i = 0; i < c2c->lines.count; i++) {
		struct lm_line *line = &lines[i];

		if (line->listed || line->kept) {
			line->detail = &c2c->details[c2c->detail_count++];
			line->detail->spread = lm_spread_of(&c2c->spreads, &line->key);
			line->detail->stride = MAX(
				MIN(total / JUDGED_IN_RECORDING, line->metric / JUDGED_ON_LINE), 1);
		}
		if (line->detail || line->shared)
			lm_line_filter_add(&c2c->notable, &line->key);
	}
	return prepare_detail(c2c);
}
