#include "c2c/passes/locate.h"
#include "c2c/passes/skim.h"
#include "c2c/passes/survey.h"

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
	const struct lm_sample_class *known;
	int classes[LM_SAMPLE_RUN_LIMIT];
	struct lm_c2c *c2c = user;
	struct lm_selection sharing;
	size_t count = 0;

	if (!lm_c2c_is_skimmable(c2c, &at) || c2c->options.show_all || c2c->options.keep_count)
		return 1;
	if (lm_c2c_classify_run(c2c, run, classes))
		return -ENOMEM;
	known = lm_class_at(&c2c->classes, 0);
	for (size_t i = 0, all = run->count; i < all; i++)
		count = lm_select_if(&sharing, count, i, known[classes[i]].shares);
	for (size_t i = 0; i < count; i++) {
		const uint64_t *words = lm_run_sample(run, sharing.indices[i]);
		struct survey_note *note;

		if (!words[at.address])
			continue;
		note = lm_reader_note(c2c->reader, words[at.time], sizeof(*note));
		if (!note)
			return -ENOMEM;
		*note = (struct survey_note){
			.address = words[at.address],
			.class = classes[sharing.indices[i]],
			.pid = lm_fixed_number(words, at.thread, 0),
			.tid = lm_fixed_number(words, at.thread, 1),
			.cpumode = lm_fixed_cpumode(words),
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
