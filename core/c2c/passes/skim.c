#include "c2c/passes/skim.h"

#include "c2c/passes/count.h"
#include "c2c/passes/locate.h"
#include "c2c/passes/survey.h"

/* Whether the samples have what the loops below read without asking. */
static bool is_skimmable(const struct lm_c2c *c2c, const struct lm_fixed_layout *at)
{
	return c2c->begun && !lm_c2c_is_inferred(c2c) && !c2c->has_atom_stores && at->ip &&
	       at->thread && at->address && at->data_source;
}

struct survey_note {
	uint64_t address;
	int32_t class;
	int32_t pid;
	int32_t tid;
	uint8_t cpumode;
};

static int skim_for_survey(void *user, const struct lm_sample_run *run)
{
	const struct lm_fixed_layout at = run->plan->fixed;
	const uint64_t *left[LM_SAMPLE_RUN_LIMIT];
	int classes[LM_SAMPLE_RUN_LIMIT];
	struct lm_c2c *c2c = user;
	size_t count = 0;

	if (!is_skimmable(c2c, &at) || c2c->options.show_all || c2c->options.keep_count)
		return 1;
	for (size_t i = 0; i < run->count; i++) {
		const uint64_t *words = lm_run_sample(run, i);
		int class = lm_class_number(&c2c->classes, words[at.data_source],
					    words[at.address] ? LM_SAMPLE_ADDRESSED : 0);

		if (class < 0)
			return -ENOMEM;
		left[count] = words;
		classes[count] = class;
		count += lm_c2c_class_shares(c2c, class);
	}
	for (size_t i = 0; i < count; i++) {
		const uint64_t *words = left[i];
		struct survey_note *note =
			lm_reader_note(c2c->reader, words[at.time], sizeof(*note));

		if (!note)
			return -ENOMEM;
		*note = (struct survey_note){
			.address = words[at.address],
			.class = classes[i],
			.pid = lm_fixed_number(words, at.thread, 0),
			.tid = lm_fixed_number(words, at.thread, 1),
			.cpumode = lm_fixed_misc(words) & PERF_RECORD_MISC_CPUMODE_MASK,
		};
	}
	return 0;
}

static int recall_for_survey(void *user, const void *bytes)
{
	const struct survey_note *note = bytes;
	struct lm_observation seen;

	seen.access.address = note->address;
	seen.class = note->class;
	seen.pid = note->pid;
	seen.tid = note->tid;
	seen.cpumode = note->cpumode;
	lm_c2c_locate_data(user, &seen);
	return lm_c2c_survey(user, &seen);
}

struct lm_skimmer lm_c2c_survey_skimmer(void)
{
	return (struct lm_skimmer){ skim_for_survey, recall_for_survey };
}

/* A sample that may be on a shared or chosen line. */
struct candidate {
	struct lm_observation seen;
	struct lm_line_key key;
	const uint64_t *words;
};

/* Adds @run to the totals. Returns how many candidates it has, or -ENOMEM. */
static int sift(struct lm_c2c *c2c, const struct lm_sample_run *run, struct candidate *candidates)
{
	const struct lm_fixed_layout at = run->plan->fixed;
	uint64_t weight_mask =
		run->plan->sample_type & PERF_SAMPLE_WEIGHT_STRUCT ? UINT32_MAX : UINT64_MAX;
	struct candidate *next = candidates;

	for (size_t i = 0; i < run->count; i++) {
		const uint64_t *words = lm_run_sample(run, i);
		struct lm_observation *seen = &next->seen;

		next->words = words;
		seen->access.ip = words[at.ip];
		seen->access.address = words[at.address];
		seen->weight = at.weight ? words[at.weight] & weight_mask : 0;
		seen->pid = lm_fixed_number(words, at.thread, 0);
		seen->cpumode = lm_fixed_misc(words) & PERF_RECORD_MISC_CPUMODE_MASK;
		if (lm_c2c_locate_sampled(c2c, words[at.data_source], seen) ||
		    lm_line_key_of(&c2c->keys, seen, &next->key) ||
		    lm_c2c_count_anywhere(c2c, seen, &next->key))
			return -ENOMEM;
		next += lm_line_filter_may_hold(&c2c->notable, &next->key);
	}
	c2c->totals.samples += run->count;
	c2c->first_time = MIN(c2c->first_time, run->oldest);
	c2c->last_time = MAX(c2c->last_time, run->newest);
	return next - candidates;
}

static int take_candidate(struct lm_c2c *c2c, const struct lm_fixed_layout *at,
			  struct candidate *candidate)
{
	struct lm_observation *seen = &candidate->seen;
	const uint64_t *words = candidate->words;
	struct lm_hot_sample *note;
	struct lm_line *line;

	if (lm_c2c_count_on_line(c2c, seen, &candidate->key, &line))
		return -ENOMEM;
	if (!line)
		return 0;
	seen->time = words[at->time];
	seen->physical_address = at->physical ? words[at->physical] : 0;
	seen->tid = lm_fixed_number(words, at->thread, 1);
	seen->cpu = lm_fixed_number(words, at->cpu, 0);
	seen->frame = 0;
	note = lm_reader_note(c2c->reader, seen->time, sizeof(*note));
	return note ? lm_c2c_make_hot(c2c, seen, line, note) : -ENOMEM;
}

static int add_overlap(struct lm_overlap *overlap, const struct lm_sample_run *run)
{
	const struct lm_fixed_layout *at = &run->plan->fixed;

	for (size_t i = 0; !lm_overlap_is_settled(overlap) && i < run->count; i++) {
		const uint64_t *words = lm_run_sample(run, i);

		if (lm_overlap_add(overlap, words[at->time], LM_OVERLAP_HARDWARE_SLOT,
				   lm_fixed_number(words, at->cpu, 0),
				   lm_fixed_number(words, at->thread, 1)))
			return -ENOMEM;
	}
	return 0;
}

static int skim_for_count(void *user, const struct lm_sample_run *run)
{
	struct candidate candidates[LM_SAMPLE_RUN_LIMIT];
	struct lm_c2c *c2c = user;
	int count;

	if (!is_skimmable(c2c, &run->plan->fixed) || !lm_c2c_mappings_hold_at(c2c, run->oldest) ||
	    !lm_c2c_mappings_hold_at(c2c, run->newest))
		return 1;
	count = add_overlap(&c2c->overlap, run) ?: sift(c2c, run, candidates);
	for (int i = 0; i < count; i++)
		__builtin_prefetch(lm_c2c_site_memo(c2c, candidates[i].seen.code,
						    candidates[i].seen.access.ip));
	for (int i = 0; i < count; i++) {
		uint32_t index = *lm_c2c_site_memo(c2c, candidates[i].seen.code,
						   candidates[i].seen.access.ip);

		if (index)
			__builtin_prefetch(lm_table_at(&c2c->sites, index));
	}
	for (int i = 0; i < count; i++) {
		if (take_candidate(c2c, &run->plan->fixed, &candidates[i]))
			return -ENOMEM;
	}
	return MIN(count, 0);
}

static int recall_for_count(void *user, const void *note)
{
	struct lm_hot_sample *hot = lm_relay_next(((struct lm_c2c *)user)->relay);

	if (!hot)
		return -ENOMEM;
	memcpy(hot, note, sizeof(*hot));
	return 0;
}

struct lm_skimmer lm_c2c_count_skimmer(void)
{
	return (struct lm_skimmer){ skim_for_count, recall_for_count };
}
