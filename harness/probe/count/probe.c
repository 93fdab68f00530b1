/* The options and metrics of probe `count`. */
#include "base/memory.h"
#include "input/json_fields.h"
#include "probe/count/count.h"

#include <errno.h>
#include <string.h>

json_t *count_named_events(const json_t *with)
{
	json_t *events = json_object_get(with, "events"), *named, *event;
	size_t index;

	if (json_is_object(events))
		return json_incref(events);
	named = json_object();
	if (json_is_string(events))
		json_object_set(named, json_string_value(events), events);
	json_array_foreach(events, index, event)
		json_object_set(named, json_string_value(event) ?: "", event);
	return named;
}

static int validate(const json_t *with, struct lm_error *err)
{
	json_auto_t *events = count_named_events(with);
	const char *name;
	json_t *event;

	json_object_foreach(events, name, event) {
		if (!*name || !json_string_length(event))
			return LM_FAIL(err, -EINVAL, "each of `events` must be an event's name");
		if (strstr(json_string_value(event), "mem:@") && string_is(with, "over", "command"))
			return LM_FAIL(
				err, -EINVAL,
				"'%s' names an object, whose address is only known at `begin`; "
				"use `over: regions`",
				json_string_value(event));
	}
	if (!json_object_size(events))
		return LM_FAIL(err, -EINVAL,
			       "`events` takes a list of events, or a map from names to events");
	return 0;
}

static void list_metrics(const json_t *with, metric_visitor *visit, void *user)
{
	static const struct probe_metric families[] = {
		{ "count",
		  "the count in the event's unit; a hardware event's is scaled for multiplexing",
		  NULL, BETTER_LOWER },
		{ "raw", "the same, not scaled", NULL, BETTER_NEITHER },
		{ "running", "the share of the time for which it had a counter", NULL,
		  BETTER_NEITHER },
		{ "region.*", "the count in one region, numbered from 1", NULL, BETTER_NEITHER },
		{ "thread.*", "the count of a thread that the workload named before `begin`", NULL,
		  BETTER_NEITHER },
	};
	json_auto_t *events = with ? count_named_events(with) : json_pack("{ss}", "*", "");
	const char *name;
	json_t *event;

	json_object_foreach(events, name, event) {
		for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
			AUTOFREE char *full = xasprintf("%s.%s", families[i].name, name);
			struct probe_metric metric = families[i];

			metric.name = full;
			visit(user, &metric);
		}
	}
}

static const struct probe_option options[] = {
	{ .name = "events",
	  .kind = WITH_ANY,
	  .required = true,
	  .description = "a list of events, or a map from metric names to events" },
	OPTION_OVER,
	{ .name = "at-once",
	  .kind = WITH_INTEGER,
	  .minimum = 1,
	  .maximum = 1024,
	  .description = "count so many events in one run, and run again for the rest" },
	{ 0 },
};

static const struct probe count_probe = {
	.name = "count",
	.summary = "counts events over a workload's regions or a whole command",
	.evidence = EVIDENCE_KERNEL,
	.options = options,
	.list_metrics = list_metrics,
	.validate = validate,
	.measure = count_measure,
	.evaluate = count_evaluate,
};

REGISTER(probe, count_probe);
