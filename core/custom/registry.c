/* The kinds of custom event, their instances, and the dispatch of records to them. */
#include "base/array.h"
#include "base/error.h"
#include "base/options.h"
#include "custom/builtin.h"
#include "language.h"
#include "nearest.h"
#include "sample/sampler.h"

#include <ctype.h>
#include <string.h>

struct lm_custom_instance {
	const struct lm_custom_event *event;
	struct lm_sampler *sampler;
	struct lm_custom_options options;
	void *state;
	uint64_t *totals;
	/* Its perf events are neighbours in the sampler, because only create() adds them. */
	size_t first_owned;
	size_t owned_count;
	bool creating;
};

struct lm_custom_registry {
	struct lm_custom_event **events;
	size_t event_count, event_capacity;
	struct lm_custom_instance **instances;
	size_t instance_count, instance_capacity;
};

static void lm_custom_instance_free(struct lm_custom_instance *instance)
{
	if (!instance)
		return;
	if (instance->state && instance->event->destroy)
		instance->event->destroy(instance);
	free(instance->state);
	free(instance->totals);
	free(instance);
}

DEFINE_AUTO(lm_custom_instance);
DEFINE_AUTO(lm_custom_registry);

int lm_custom_registry_new(struct lm_custom_registry **made, struct lm_error *err)
{
	AUTO(lm_custom_registry) *registry = calloc(1, sizeof(*registry));
	int result;

	if (!registry)
		return LM_FAIL_MEMORY(err);
	result = lm_custom_register(registry, &lm_blocktime_event, err);
	result = result ?: lm_custom_register(registry, &lm_pagetouch_event, err);
	if (!result)
		*made = TAKE(registry);
	return result;
}

void lm_custom_registry_free(struct lm_custom_registry *registry)
{
	if (!registry)
		return;
	for (size_t i = 0; i < registry->instance_count; i++)
		lm_custom_instance_free(registry->instances[i]);
	for (size_t i = 0; i < registry->event_count; i++)
		free(registry->events[i]);
	free(registry->instances);
	free(registry->events);
	free(registry);
}

/* Anything else would be taken for perf's event syntax. */
static bool is_plain_name(const char *name)
{
	for (const char *at = name; at && *at; at++)
		if (!isascii(*at) || !(isalnum((unsigned char)*at) || *at == '_' || *at == '-'))
			return false;
	return name && *name;
}

int lm_custom_register(struct lm_custom_registry *registry, const struct lm_custom_event *given,
		       struct lm_error *err)
{
	AUTOFREE struct lm_custom_event *event = malloc(sizeof(*event));
	int result =
		event ? lm_options_copy(event, sizeof(*event), given, err) : LM_FAIL_MEMORY(err);

	if (result)
		return result;
	if (!is_plain_name(event->name))
		return LM_FAIL(err, -EINVAL,
			       "a custom event's name is made of letters, digits, _ and -");
	if (!event->create || !event->handle || (event->metric_count && !event->metrics))
		return LM_FAIL(err, -EINVAL,
			       "custom event %s needs create(), handle() and its metrics' names",
			       event->name);
	if (lm_custom_find(registry, event->name))
		return LM_FAIL(err, -EEXIST, "there is already a custom event called %s",
			       lm_custom_find(registry, event->name)->name);
	if (lm_array_reserve(&registry->events, &registry->event_capacity,
			     registry->event_count + 1, sizeof(void *)))
		return LM_FAIL_MEMORY(err);
	event->description = event->description ?: "";
	registry->events[registry->event_count++] = TAKE(event);
	return 0;
}

const struct lm_custom_event *lm_custom_find(const struct lm_custom_registry *registry,
					     const char *name)
{
	for (size_t i = 0; i < registry->event_count; i++)
		if (strcasecmp(registry->events[i]->name, name) == 0)
			return registry->events[i];
	return NULL;
}

const struct lm_custom_event *lm_custom_at(const struct lm_custom_registry *registry, size_t index)
{
	return index < registry->event_count ? registry->events[index] : NULL;
}

static int refuse_name(const struct lm_custom_registry *registry, const char *name,
		       struct lm_error *err)
{
	struct nearest nearest = { .typed = name };

	for (size_t i = 0; i < registry->event_count; i++)
		nearest_consider(&nearest, registry->events[i]->name);
	return LM_FAIL(err, -ENOENT, "there is no custom event '%.100s'; the nearest is '%s'", name,
		       nearest.name);
}

int lm_custom_create(struct lm_custom_registry *registry, const char *name,
		     struct lm_sampler *sampler, const struct lm_custom_options *options,
		     struct lm_custom_instance **made, struct lm_error *err)
{
	const struct lm_custom_event *event = lm_custom_find(registry, name);
	AUTO(lm_custom_instance) *instance = NULL;
	int result;

	if (!event)
		return refuse_name(registry, name, err);
	instance = calloc(1, sizeof(*instance));
	if (!instance || lm_array_reserve(&registry->instances, &registry->instance_capacity,
					  registry->instance_count + 1, sizeof(void *)))
		return LM_FAIL_MEMORY(err);
	instance->event = event;
	instance->sampler = sampler;
	result = lm_options_copy(&instance->options, sizeof(instance->options), options, err);
	if (result)
		return result;
	if (instance->options.period && instance->options.frequency)
		return LM_FAIL(err, -EINVAL, "give %s a period or a frequency, not both",
			       event->name);
	instance->totals = calloc(event->metric_count + 1, sizeof(*instance->totals));
	instance->state = instance->totals ? calloc(1, MAX(event->state_size, 1)) : NULL;
	if (!instance->state)
		return LM_FAIL_MEMORY(err);
	instance->creating = true;
	result = event->create(instance, err);
	instance->creating = false;
	if (result)
		return result;
	if (made)
		*made = instance;
	registry->instances[registry->instance_count++] = TAKE(instance);
	return 0;
}

int lm_custom_add(struct lm_custom_instance *instance, const struct lm_sampler_event *given,
		  struct lm_error *err)
{
	const struct lm_custom_options *options = &instance->options;
	struct perf_event_attr attr;
	struct lm_sampler_event event;
	int index, result = lm_options_copy(&event, sizeof(event), given, err);

	if (result)
		return result;
	if (!instance->creating || !event.attr)
		return LM_FAIL(err, -EINVAL, "%s must add its perf events' attributes in create()",
			       instance->event->name);
	result = lm_sampler_copy_attr(&attr, event.attr, err);
	if (result)
		return result;
	if (options->period || options->frequency) {
		attr.freq = options->frequency != 0;
		attr.sample_period = options->period ?: options->frequency;
	}
	event.attr = &attr;
	event.name = event.name ?: instance->event->name;
	index = lm_sampler_add(instance->sampler, &event, err);
	if (index < 0)
		return index;
	if (!instance->owned_count++)
		instance->first_owned = (size_t)index;
	return 0;
}

bool lm_custom_owns(const struct lm_custom_instance *instance, const struct lm_record *record)
{
	for (size_t i = 0; record->event && i < instance->owned_count; i++)
		if (record->event ==
		    lm_sampler_event_at(instance->sampler, instance->first_owned + i))
			return true;
	return false;
}

int lm_custom_dispatch(struct lm_custom_registry *registry, const struct lm_record *record,
		       struct lm_error *err)
{
	int result = 0;

	for (size_t i = 0; !result && i < registry->instance_count; i++) {
		struct lm_custom_instance *instance = registry->instances[i];

		if (instance->event->scope == LM_CUSTOM_INCLUSIVE ||
		    lm_custom_owns(instance, record))
			result = instance->event->handle(instance, record, err);
	}
	return result;
}

static int dispatch_to(void *registry, const struct lm_record *record, struct lm_error *err)
{
	return lm_custom_dispatch(registry, record, err);
}

struct lm_sink lm_custom_sink(struct lm_custom_registry *registry)
{
	return (struct lm_sink){ .deliver = dispatch_to, .user = registry };
}

const struct lm_custom_event *lm_custom_event_of(const struct lm_custom_instance *instance)
{
	return instance->event;
}

uint64_t lm_custom_total(const struct lm_custom_instance *instance, size_t metric)
{
	return metric < instance->event->metric_count ? instance->totals[metric] : 0;
}

struct lm_sampler *lm_custom_sampler(const struct lm_custom_instance *instance)
{
	return instance->sampler;
}

void *lm_custom_state(const struct lm_custom_instance *instance)
{
	return instance->state;
}

int lm_custom_charge(struct lm_custom_instance *instance, size_t metric, uint64_t amount,
		     const struct lm_sample *where, struct lm_error *err)
{
	struct lm_charge charge = {
		.instance = instance, .metric = metric, .amount = amount, .where = where
	};

	if (metric >= instance->event->metric_count)
		return LM_FAIL(err, -EINVAL, "custom event %s has no metric %zu",
			       instance->event->name, metric);
	instance->totals[metric] += amount;
	if (!instance->options.charged)
		return 0;
	return instance->options.charged(instance->options.user, &charge, err);
}
