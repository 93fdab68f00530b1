/* Probe `custom`: one custom event. Its readings are the "linesman-custom" document. */
#include "base/diagnostics.h"
#include "base/memory.h"
#include "input/json_fields.h"
#include "probe/probe.h"
#include "recorder/custom_profile.h"

#include <errno.h>
#include <string.h>

#define DRAIN_MILLISECONDS 100

DEFINE_AUTO(lm_custom_registry);

struct profiling {
	struct measurement *measurement;
	struct custom_profile *profile;
};

static int validate(const json_t *with, struct lm_error *err)
{
	AUTO(lm_custom_registry) *registry = NULL;
	struct nearest nearest = { .typed = with_text(with, "event", "") };
	const struct lm_custom_event *event;
	int result = lm_custom_registry_new(&registry, err);

	if (result)
		return result;
	if (with_number(with, "period", 0) && with_number(with, "frequency", 0))
		return LM_FAIL(err, -EINVAL, "give `period` or `frequency`, not both");
	if (lm_custom_find(registry, nearest.typed))
		return 0;
	for (size_t i = 0; (event = lm_custom_at(registry, i)); i++)
		nearest_consider(&nearest, event->name);
	return LM_FAIL(err, -EINVAL, "there is no custom event '%s'; the nearest is '%s'",
		       nearest.typed, nearest.name);
}

static void list_metrics(const json_t *with, metric_visitor *visit, void *user)
{
	static const char *const forms[][2] = {
		{ "total.", "in all" },
		{ "thread.*.", "in a thread that the workload names" },
		{ "function.*.", "at call sites that have this function in their chain" },
	};
	AUTO(lm_custom_registry) *registry = NULL;
	const struct lm_custom_event *event;

	if (lm_custom_registry_new(&registry, NULL))
		return;
	for (size_t i = 0; (event = lm_custom_at(registry, i)); i++) {
		if (with && strcasecmp(event->name, with_text(with, "event", "")) != 0)
			continue;
		for (size_t j = 0; j < event->metric_count * ARRAY_SIZE(forms); j++) {
			const struct lm_custom_metric *metric =
				&event->metrics[j / ARRAY_SIZE(forms)];
			const char *const *form = forms[j % ARRAY_SIZE(forms)];
			AUTOFREE char *name = xasprintf("%s%s", form[0], metric->name);
			AUTOFREE char *text =
				xasprintf("%s's %s, %s", event->name, metric->name, form[1]);

			visit(user,
			      &(struct probe_metric){ name, text, metric->unit, BETTER_LOWER });
		}
	}
}

static int open_profile(struct instrument *instrument, struct lm_error *err)
{
	struct profiling *profiling = instrument->user;
	const json_t *with = profiling->measurement->with;
	struct custom_choice choice = {
		.name = with_text(with, "event", ""),
		.period = (uint64_t)with_number(with, "period", 0),
		.frequency = (uint64_t)with_number(with, "frequency", 0),
	};
	struct custom_profile_options options = { .choices = &choice,
						  .choice_count = 1,
						  .start_disabled = instrument->over_regions };
	int ret = custom_profile_open(profiling->measurement->context, instrument->target, &options,
				      &profiling->profile, err);

	if (!ret)
		instrument->sampler = custom_profile_sampler(profiling->profile);
	return ret;
}

static int save_profile(struct instrument *instrument, struct lm_error *err)
{
	struct profiling *profiling = instrument->user;
	json_auto_t *document = NULL;
	int ret = custom_profile_finish(profiling->profile, &document, err);

	if (!ret)
		json_object_update(profiling->measurement->readings, document);
	return ret;
}

static int measure(struct measurement *measurement, struct lm_error *err)
{
	struct profiling profiling = { .measurement = measurement };
	struct instrument instrument = { .user = &profiling,
					 .over_regions = measures_regions(measurement),
					 .drain_milliseconds = DRAIN_MILLISECONDS,
					 .open = open_profile,
					 .finish = save_profile };
	int ret = record_command(measurement->recorder, &instrument, err);

	custom_profile_free(profiling.profile);
	return ret;
}

static double amount_of(const json_t *row, const char *metric)
{
	return number_at(json_object_get(row, "amounts"), metric);
}

static void evaluate_threads(struct evaluation *evaluation, const json_t *event, const char *metric)
{
	for (size_t i = 0; i < evaluation->truth->thread_count; i++) {
		const struct truth_thread *thread = &evaluation->truth->threads[i];
		const json_t *row;
		double sum = 0;
		size_t index;

		json_array_foreach(json_object_get(event, "threads"), index, row)
			sum += number_at(row, "tid") == thread->tid ? amount_of(row, metric) : 0;
		evaluation_metric(evaluation, sum, "thread.%s.%s", thread->name, metric);
	}
}

static void evaluate_functions(struct evaluation *evaluation, const json_t *event,
			       const char *metric)
{
	json_auto_t *sums = json_object();
	json_t *site, *frame, *sum;
	size_t index, depth;
	const char *name;

	json_array_foreach(json_object_get(event, "sites"), index, site) {
		/* Set from the sums before this site, so that a recursive function counts once. */
		json_auto_t *raised = json_object();

		json_array_foreach(json_object_get(site, "frames"), depth, frame) {
			name = string_at(frame, "symbol");
			json_object_set_new(
				raised, name,
				json_real(json_number_value(json_object_get(sums, name)) +
					  amount_of(site, metric)));
		}
		json_object_update(sums, raised);
	}
	json_object_foreach(sums, name, sum)
		if (*name)
			evaluation_metric(evaluation, json_number_value(sum), "function.%s.%s",
					  name, metric);
}

static int evaluate(struct evaluation *evaluation, struct lm_error *err)
{
	const json_t *event = json_array_get(json_object_get(evaluation->readings, "events"), 0);
	const json_t *metric;
	size_t index;

	if (!event)
		return LM_FAIL(err, -EBADMSG, "the readings hold no custom event");
	evaluation_metric(evaluation, number_at(evaluation->readings, "lost"), "lost");
	json_array_foreach(json_object_get(event, "metrics"), index, metric) {
		const char *name = string_at(metric, "name");

		evaluation_metric(evaluation, number_at(metric, "total"), "total.%s", name);
		evaluate_threads(evaluation, event, name);
		evaluate_functions(evaluation, event, name);
	}
	return 0;
}

static const struct probe_option options[] = {
	{ "event", WITH_TEXT, "the custom event: BLOCKTIME or PAGETOUCH", .required = true },
	OPTION_OVER,
	{ "period", WITH_INTEGER, "events between samples", .minimum = 1, .maximum = 1e12 },
	{ "frequency", WITH_INTEGER, "samples a second", .minimum = 1, .maximum = 1e6 },
	{ 0 },
};

static const struct probe_metric metrics[] = {
	{ "lost", "records that did not fit a ring buffer", NULL, BETTER_LOWER },
	{ 0 },
};

static const struct probe custom = {
	.name = "custom",
	.summary = "sums a custom event by thread and by call site",
	.command = COMMAND_REQUIRED,
	.evidence = EVIDENCE_KERNEL,
	.options = options,
	.metrics = metrics,
	.list_metrics = list_metrics,
	.validate = validate,
	.measure = measure,
	.evaluate = evaluate,
};

REGISTER(probe, custom);
