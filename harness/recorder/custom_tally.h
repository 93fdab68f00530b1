/* What one custom event has been charged, summed by call site and by thread. */
#ifndef LINESMAN_RECORDER_CUSTOM_TALLY_H
#define LINESMAN_RECORDER_CUSTOM_TALLY_H

#include <linesman/custom.h>
#include <linesman/symbol.h>

#define CUSTOM_FRAME_LIMIT 8

struct custom_frame {
	const struct lm_mapping *mapping; /* NULL past the last frame */
	uint64_t address;
};

/* A thread or a call site. It is compared as bytes, and has no padding. */
struct custom_place {
	pid_t pid; /* these are 0 for a site */
	pid_t tid;
	struct custom_frame frames[CUSTOM_FRAME_LIMIT];
};

struct custom_tally {
	struct custom_place place;
	const char *thread_name;
	uint64_t amounts[]; /* one for each metric */
};

/* Starts cleared, but for @cpus and @resolver, which must have had every record before a charge's.
 */
struct custom_tallies {
	struct lm_resolver *resolver;
	const struct lm_cpu_map *cpus; /* what arises elsewhere is left out; NULL for all */
	struct lm_custom_instance *instance;
	void *tree; /* for tsearch() */
	struct custom_tally **all;
	size_t count;
};

void custom_tallies_release(struct custom_tallies *tallies);

uint64_t custom_tallies_total(const struct custom_tallies *tallies, size_t metric);

/* For lm_custom_options.charged, with a struct custom_tallies as @user. */
int custom_tallies_add(void *user, const struct lm_charge *charge, struct lm_error *err);

#endif
