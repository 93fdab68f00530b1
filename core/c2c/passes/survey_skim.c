#include "c2c/passes/locate.h"
#include "c2c/passes/skim.h"
#include "c2c/passes/survey.h"

struct survey_note {
	uint64_t address;
	struct lm_kind kind;
	int32_t pid;
	uint8_t cpumode;
};

static int take_note(struct lm_c2c *c2c, const struct lm_fixed_layout *at, const uint64_t *words)
{
	const struct lm_kind_slot *slot = lm_c2c_kind_slot(c2c, words[at->data_source]);
	struct survey_note *note = lm_reader_note(c2c->reader, words[at->time], sizeof(*note));

	if (!slot || !note)
		return -ENOMEM;
	*note = (struct survey_note){ words[at->address], slot->kind,
				      lm_fixed_half(words, at->thread, 0),
				      lm_fixed_cpumode(words) };
	return 0;
}

static int skim_for_survey(void *user, const struct lm_sample_run *run)
{
	const struct lm_fixed_layout at = run->plan->fixed;
	const uint64_t *sharing[LM_SAMPLE_RUN_LIMIT], **kept = sharing;
	const uint64_t *const end = lm_run_sample(run, run->count);
	const size_t stride = lm_run_stride(run);
	struct lm_c2c *c2c = user;

	if (!lm_c2c_is_skimmable(c2c, &at) || c2c->options.show_all || c2c->options.keep_count)
		return 1;
	for (const uint64_t *words = run->words; words < end; words += stride) {
		const struct lm_kind_slot *slot = lm_c2c_kind_slot(c2c, words[at.data_source]);

		if (!slot)
			return -ENOMEM;
		*kept = words;
		kept += slot->shares;
	}
	for (const uint64_t **next = sharing; next < kept; next++) {
		if ((*next)[at.address] && take_note(c2c, &at, *next))
			return -ENOMEM;
	}
	return 0;
}

static int recall_for_survey(void *user, const void *bytes)
{
	const struct survey_note *note = bytes;
	struct lm_observation seen;
	struct lm_line *line;

	seen.access.address = note->address;
	seen.pid = note->pid;
	seen.cpumode = note->cpumode;
	lm_c2c_locate_data(user, &seen);
	line = lm_c2c_meet_line(user, &seen);
	if (!line)
		return -ENOMEM;
	line->shared = true;
	line->written |= note->kind.store;
	line->metric += note->kind.metric;
	return 0;
}

struct lm_skimmer lm_c2c_survey_skimmer(void)
{
	return (struct lm_skimmer){ skim_for_survey, recall_for_survey };
}
