/*
 * A result file while its run lasts: a head, the entries and a short tail. Each update adds the
 * checks that have finished and writes only what follows them anew, so a run writes each check
 * about twice however many there are, and the file is whole between any two updates.
 */
#ifndef LINESMAN_CHECK_WRITE_DRAFT_H
#define LINESMAN_CHECK_WRITE_DRAFT_H

#include "check/results/tally.h"
#include "check/suite/suite.h"

#include <stdio.h>
#include <sys/types.h>

/* What follows from the entries so far. It is put back after those that are still running. */
struct draft_state {
	struct status_tally all;
	off_t head_at; /* the place in the head that the format keeps up to date */
	char suite[SUITE_NAME_LIMIT + 1]; /* of the latest entry */
	struct status_tally of_suite;
	off_t suite_at;
};

/* Text that takes the place of as many bytes further up. */
struct draft_patch {
	off_t offset;
	char *text;
};

struct draft {
	FILE *out; /* the update's text, which goes to @start in the file */
	off_t start;
	struct draft_patch *patches;
	size_t patch_count;
	struct draft_state state;
	json_t *memo; /* what the format noted of the whole run in head() */
};

struct draft_format {
	/* Called when every check is still pending. */
	void (*head)(struct draft *draft, const json_t *results);
	/* @draft->state.all has counted @entry already. */
	void (*entry)(struct draft *draft, const json_t *results, const json_t *entry);
	void (*tail)(struct draft *draft, const json_t *results); /* optional */
};

extern const struct draft_format json_draft, junit_draft, ktap_draft, lava_draft;

/* Where in the file the next byte of @draft->out goes. */
static inline off_t draft_offset(const struct draft *draft)
{
	return draft->start + ftello(draft->out);
}

#endif
