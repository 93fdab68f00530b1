/* Custom events on a target, summed by thread and by call site: for the command line and suites. */
#ifndef LINESMAN_RECORDER_CUSTOM_PROFILE_H
#define LINESMAN_RECORDER_CUSTOM_PROFILE_H

#include <linesman/custom.h>

#include <jansson.h>

struct custom_choice {
	const char *name;
	uint64_t period; /* with neither, the event's own */
	uint64_t frequency;
};

struct custom_profile_options {
	const struct custom_choice *choices;
	size_t choice_count;
	/*
	 * Keeps only what arises on these CPUs; NULL for all. The target itself must not be
	 * narrowed to them, or a thread that runs on another would seem to wait.
	 */
	const struct lm_cpu_map *cpus;
	bool start_disabled;
};

struct custom_profile;

/* Opens the events and starts their sampler. -ENOENT for an unknown name. */
int custom_profile_open(const struct lm_context *context, struct lm_target *target,
			const struct custom_profile_options *options,
			struct custom_profile **opened, struct lm_error *err);
void custom_profile_free(struct custom_profile *profile);

/* To drain, enable and disable. */
struct lm_sampler *custom_profile_sampler(const struct custom_profile *profile);

/* Finishes the sampler and makes the "linesman-custom" document, whose largest sites come first. */
int custom_profile_finish(struct custom_profile *profile, json_t **document, struct lm_error *err);

#endif
