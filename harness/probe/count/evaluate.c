/* Sums the saved readings into metrics: in all, by region and by thread. */
#include "input/json_fields.h"
#include "probe/count/count.h"

#include <errno.h>
#include <math.h>
#include <string.h>

/* The sum of the readings of one region (0 for all) and of one named thread (NULL for all). */
struct sum {
	double raw;
	double scaled; /* NAN when nothing was counted */
	double running; /* as a share of the time enabled */
};

static struct sum sum_readings(const json_t *saved, const struct ground_truth *truth, int region,
			       const char *thread)
{
	double raw = 0, scaled = 0, enabled = 0, running = 0;
	double scale = json_number_value(json_object_get(saved, "scale")) ?: 1;
	const json_t *reading;
	size_t index, found = 0;

	json_array_foreach(json_object_get(saved, "readings"), index, reading) {
		const struct truth_thread *owner = ground_truth_thread_of(
			truth, json_integer_value(json_object_get(reading, "tid")));
		double value = number_at(reading, "value"), ran = number_at(reading, "running");

		if ((region && number_at(reading, "region") != region) ||
		    (thread && (!owner || strcmp(owner->name, thread) != 0)))
			continue;
		found++;
		raw += value;
		scaled += ran > 0 ? round(value * (number_at(reading, "enabled") / ran)) : 0;
		enabled += number_at(reading, "enabled");
		running += ran;
	}
	/* A thread that slept throughout did count 0; one that ran without its counter did not. */
	if (!found || (enabled > 0 && running == 0))
		return (struct sum){ NAN, NAN, found ? 0 : NAN };
	/* The kernel's own events never wait for a counter: scaling could only add its errors. */
	if (!json_is_true(json_object_get(saved, "hardware")))
		scaled = raw;
	return (struct sum){ raw * scale, scaled * scale, running / enabled };
}

static void evaluate_event(struct evaluation *evaluation, const char *name, const json_t *saved)
{
	const struct ground_truth *truth = evaluation->truth;
	struct sum all = sum_readings(saved, truth, 0, NULL), part;
	const char *event = string_at(saved, "event");

	evaluation_metric(evaluation, all.scaled, "count.%s", name);
	evaluation_metric(evaluation, all.raw, "raw.%s", name);
	evaluation_metric(evaluation, all.running, "running.%s", name);
	for (int region = 1; region <= (int)truth->regions; region++) {
		part = sum_readings(saved, truth, region, NULL);
		if (!isnan(part.scaled))
			evaluation_metric(evaluation, part.scaled, "region.%d.%s", region, name);
	}
	for (size_t i = 0; i < truth->thread_count; i++)
		evaluation_metric(evaluation,
				  sum_readings(saved, truth, 0, truth->threads[i].name).scaled,
				  "thread.%s.%s", truth->threads[i].name, name);
	if (json_is_true(json_object_get(saved, "dead")))
		evaluation_doubt(evaluation,
				 "the counter of %s does not work, so its 0 says nothing", event);
	if (*string_at(saved, "fault"))
		evaluation_note(evaluation, "%s", string_at(saved, "fault"));
	else if (all.running == 0)
		evaluation_note(
			evaluation,
			"%s opened, but never got a counter to run on; "
			"pinned events, such as the NMI watchdog's, may hold all that suit it",
			event);
	else if (all.raw == 0 && json_is_true(json_object_get(saved, "hardware")))
		evaluation_note(evaluation, "%s is dead: it opened, ran and stayed at 0", event);
}

int count_evaluate(struct evaluation *evaluation, struct lm_error *err)
{
	json_t *events = json_object_get(evaluation->readings, "events"), *saved;
	const char *name;

	if (!json_object_size(events))
		return LM_FAIL(err, -EBADMSG, "the readings have no events");
	/* An event that did not open says nothing of the evidence. */
	json_object_foreach(events, name, saved) {
		if (*string_at(saved, "refusal")) {
			evaluation_skip(evaluation, "%s", string_at(saved, "refusal"));
			return 0;
		}
	}
	evaluation->evidence = EVIDENCE_KERNEL;
	json_object_foreach(events, name, saved) {
		if (json_is_true(json_object_get(saved, "hardware")))
			evaluation->evidence = EVIDENCE_HARDWARE;
		evaluate_event(evaluation, name, saved);
	}
	return 0;
}
