#include "recorder/custom_profile.h"

#include "base/memory.h"
#include "recorder/custom_document.h"

#include <sys/sysinfo.h>

/* A sample at each context switch, with its stack, needs large rings; the machine's share this. */
#define RING_BUDGET ((size_t)16 << 20)
#define SMALLEST_RING ((size_t)512 << 10)

struct custom_profile {
	struct lm_custom_registry *registry;
	struct lm_recording *recording;
	struct lm_sampler *sampler;
	struct lm_resolver *resolver;
	struct custom_tallies *events;
	size_t event_count;
};

DEFINE_AUTO(custom_profile);

void custom_profile_free(struct custom_profile *profile)
{
	if (!profile)
		return;
	for (size_t i = 0; i < profile->event_count; i++)
		custom_tallies_release(&profile->events[i]);
	free(profile->events);
	lm_custom_registry_free(profile->registry);
	lm_sampler_free(profile->sampler);
	lm_resolver_free(profile->resolver);
	lm_recording_free(profile->recording);
	free(profile);
}

static int take_record(void *user, const struct lm_record *record, struct lm_error *err)
{
	struct custom_profile *profile = user;

	return lm_resolver_add(profile->resolver, record, err)
		       ?: lm_custom_dispatch(profile->registry, record, err);
}

static int create_event(struct custom_profile *profile, const struct custom_choice *choice,
			struct custom_tallies *event, struct lm_error *err)
{
	LM_OPTIONS(lm_custom_options, options, .period = choice->period,
		   .frequency = choice->frequency, .charged = custom_tallies_add, .user = event);

	event->resolver = profile->resolver;
	return lm_custom_create(profile->registry, choice->name, profile->sampler, &options,
				&event->instance, err);
}

int custom_profile_open(const struct lm_context *context, struct lm_target *target,
			const struct custom_profile_options *options,
			struct custom_profile **opened, struct lm_error *err)
{
	AUTO(custom_profile) *profile = xcalloc(1, sizeof(*profile));
	LM_OPTIONS(lm_resolver_options, resolving, .live = true);
	LM_OPTIONS(lm_sampler_options, sampling, .tracking = LM_TRACK_CODE,
		   .ring_size = MAX(RING_BUDGET / (size_t)get_nprocs(), SMALLEST_RING),
		   .start_disabled = options->start_disabled);
	struct lm_sink sink = { .deliver = take_record, .user = profile };
	int result = lm_custom_registry_new(&profile->registry, err);

	result = result ?: lm_recording_new(&profile->recording, err);
	result = result ?: lm_resolver_new(context, &resolving, &profile->resolver, err);
	if (!result)
		result = lm_sampler_new(context, target, profile->recording, &sampling,
					&profile->sampler, err);
	profile->events = xcalloc(options->choice_count, sizeof(*profile->events));
	profile->event_count = options->choice_count;
	for (size_t i = 0; !result && i < options->choice_count; i++) {
		profile->events[i].cpus = options->cpus;
		result = create_event(profile, &options->choices[i], &profile->events[i], err);
	}
	result = result ?: lm_sampler_open(profile->sampler, err);
	result = result ?: lm_sampler_start(profile->sampler, sink, err);
	if (!result)
		*opened = TAKE(profile);
	return result;
}

struct lm_sampler *custom_profile_sampler(const struct custom_profile *profile)
{
	return profile->sampler;
}

int custom_profile_finish(struct custom_profile *profile, json_t **document, struct lm_error *err)
{
	int result = lm_sampler_finish(profile->sampler, err);

	if (!result)
		*document = custom_document(profile->events, profile->event_count,
					    lm_sampler_totals(profile->sampler)->lost_records);
	return result;
}
