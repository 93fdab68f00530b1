/*
 * A screen for whole runs of samples, for the library's own hot loops. It reads only the words that
 * it needs, and what must wait for its turn waits as a note of the skimmer's own making.
 */
#ifndef LM_RECORD_SKIM_H
#define LM_RECORD_SKIM_H

#include "record/sample.h"

/* Few enough to stay in the first-level cache. */
#define LM_SAMPLE_RUN_LIMIT 128

/* Whole samples of one fixed layout, side by side and in order of time. */
struct lm_sample_run {
	const uint64_t *words;
	size_t count;
	const struct lm_event_plan *plan; /* of an event with their sample type */
	uint64_t oldest;
	uint64_t newest;
	uint64_t settled; /* no record that comes after the run is older; may be 0 */
};

struct lm_skimmer {
	/* Returns 0 when it has dealt with @run, 1 to leave all of it to the screen, or -ENOMEM. */
	int (*take)(void *user, const struct lm_sample_run *run);
	/* Gets each note in its turn among records, though not among notes. 0 or -ENOMEM. */
	int (*recall)(void *user, const void *note);
};

/* For the screened passes from now on. Its user is the screen's. */
void lm_reader_set_skimmer(struct lm_reader *reader, struct lm_skimmer skimmer);

/* For a skimmer's take(): room for a note that is due at @time. NULL when out of memory. */
void *lm_reader_note(struct lm_reader *reader, uint64_t time, size_t size);

/* The words from one sample to the next. */
static inline size_t lm_run_stride(const struct lm_sample_run *run)
{
	return run->plan->fixed.size / sizeof(uint64_t);
}

static inline const uint64_t *lm_run_sample(const struct lm_sample_run *run, size_t index)
{
	return run->words + index * lm_run_stride(run);
}

static inline uint16_t lm_fixed_misc(const uint64_t *words)
{
	struct perf_event_header header;

	memcpy(&header, words, sizeof(header));
	return header.misc;
}

static inline uint8_t lm_fixed_cpumode(const uint64_t *words)
{
	return lm_fixed_misc(words) & PERF_RECORD_MISC_CPUMODE_MASK;
}

#endif
