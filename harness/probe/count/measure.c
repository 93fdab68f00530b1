/* Opens the events around each region or the whole command, and saves their readings. */
#include "base/escape.h"
#include "base/memory.h"
#include "probe/count/count.h"
#include "probe/event_choice.h"
#include "probe/event_trouble.h"
#include "recorder/event_kind.h"

#include <linesman/target.h>

#include <errno.h>
#include <string.h>

DEFINE_AUTO(lm_event_list);
DEFINE_AUTO(lm_thread_map);

/* One entry of `events`. */
struct tally {
	const char *text;
	json_t *saved;
	struct lm_counters *counters; /* NULL between regions */
	bool hardware;
	bool alone; /* its text names one event, or one for each kind of core */
	struct lm_reading sum; /* of every region and thread */
};

/* One run of the command. */
struct counting {
	struct measurement *measurement;
	struct tally *tallies;
	size_t tally_count;
	size_t earlier_threads; /* those of the ground truth that earlier runs stated */
	int regions; /* that have ended */
};

/* Saves what kind of event @tally's number @index is, and why it cannot be counted, if so. */
static void save_event(const struct measurement *measurement, struct tally *tally,
		       const struct lm_event *event, size_t index)
{
	const char *refusal = lm_counters_refusal(tally->counters, index);
	AUTOFREE char *reason = NULL;
	bool broken = refusal && is_broken_event(measurement, tally->text, event);

	tally->hardware |= is_hardware_event(event);
	json_object_set_new(tally->saved, "hardware", json_boolean(tally->hardware));
	json_object_set_new(tally->saved, "scale", json_real(event->scale));
	if (lm_counters_user_only(tally->counters, index) && is_kernel_only_event(event))
		refusal = KERNEL_ONLY_REFUSAL;
	if (!refusal)
		return;
	reason = xasprintf(broken ? BROKEN_EVENT : "cannot count %s: %s", tally->text, refusal);
	json_object_set_new(tally->saved, broken ? "fault" : "refusal", json_text(reason));
}

/* What the machine lacks or forbids makes the check skip. Anything else is an error. */
static int open_tally(struct measurement *measurement, struct tally *tally,
		      const struct lm_counters_options *options, struct lm_error *err)
{
	AUTO(lm_event_list) *events = NULL;
	const struct lm_event *event;
	bool countable = false;
	int ret = choose_events(measurement, tally->text, &events, err);

	ret = ret ?: lm_counters_open(measurement->context, events, options, &tally->counters, err);
	if (ret == -EACCES || ret == -EPERM || ret == -ENOSYS)
		return json_object_set_new(tally->saved, "refusal", json_text(err->message));
	if (ret == -ENOSPC)
		lm_error_prefix(err, "`at-once: 4` would spread the events over several runs");
	if (ret)
		return ret;
	/* What another kind of core lacks is no concern of a run that stays off it. */
	for (size_t i = 0; (event = lm_event_list_at(events, i)); i++) {
		if (!counts_on_any(event, measurement->cpus))
			continue;
		countable = true;
		save_event(measurement, tally, event, i);
	}
	if (!countable)
		json_object_set_new(
			tally->saved, "refusal",
			json_string("its event counts on none of this run's CPUs; allow others"));
	return 0;
}

static int open_tallies(struct counting *counting, const struct lm_thread_map *threads,
			bool on_exec, struct lm_error *err)
{
	LM_OPTIONS(lm_counters_options, options, .threads = threads, .inherit = true,
		   .enable_on_exec = on_exec, .keep_unsupported = true, .whole_time = true);
	int ret = 0;

	for (size_t i = 0; !ret && i < counting->tally_count; i++)
		if (!counting->tallies[i].counters)
			ret = open_tally(counting->measurement, &counting->tallies[i], &options,
					 err);
	for (size_t i = 0; !ret && !on_exec && i < counting->tally_count; i++)
		if (counting->tallies[i].counters)
			ret = lm_counters_enable(counting->tallies[i].counters, err);
	return ret;
}

static int on_launch(struct instrument *instrument, struct lm_error *err)
{
	return open_tallies(instrument->user, lm_target_threads(instrument->target), true, err);
}

/* The threads of the command's processes, and any others that it has named. */
static int on_begin(struct instrument *instrument, struct lm_error *err)
{
	struct counting *counting = instrument->user;
	const struct lm_context *context = counting->measurement->context;
	const struct ground_truth *truth = counting->measurement->truth;
	AUTO(lm_thread_map) *threads = NULL;
	int ret = lm_thread_map_new(&threads, err)
			  ?: recorder_add_threads(counting->measurement->recorder,
						  instrument->target, threads, err);

	for (size_t i = counting->earlier_threads; !ret && i < truth->thread_count; i++)
		lm_thread_map_add_thread(threads, context, truth->threads[i].tid, NULL);
	return ret ?: open_tallies(counting, threads, false, err);
}

/* The events of one name on a hybrid CPU take turns, so their running times add up. */
static struct lm_reading reading_of(const struct lm_counts *counts, size_t origin, size_t thread)
{
	struct lm_reading sum = { 0 };
	const struct lm_event *event;

	for (size_t i = 0; (event = lm_event_list_at(lm_counts_events(counts), i)); i++) {
		const struct lm_reading *part = lm_counts_reading(counts, i, 0, thread);

		if (!part || event->origin != origin)
			continue;
		sum.value += part->value;
		sum.time_enabled = MAX(sum.time_enabled, part->time_enabled);
		sum.time_running = MIN(sum.time_running + part->time_running, sum.time_enabled);
	}
	return sum;
}

static void save_readings(struct tally *tally, const struct lm_counts *counts, int region)
{
	const struct lm_event_list *events = lm_counts_events(counts);
	const struct lm_thread_map *threads = lm_counts_threads(counts);
	size_t origins = 0;

	for (size_t i = 0; i < lm_event_list_count(events); i++) {
		origins = MAX(origins, lm_event_list_at(events, i)->origin + 1);
		if (tally->hardware && lm_counters_dead(tally->counters, i))
			json_object_set_new(tally->saved, "dead", json_true());
	}
	tally->alone = origins == 1;
	for (size_t thread = 0; thread < lm_thread_map_count(threads); thread++) {
		for (size_t origin = 0; origin < origins; origin++) {
			struct lm_reading reading = reading_of(counts, origin, thread);

			tally->sum.time_enabled += reading.time_enabled;
			tally->sum.time_running += reading.time_running;
			json_array_append_new(json_object_get(tally->saved, "readings"),
					      json_pack("{si si sI sI sI}", "region", region, "tid",
							lm_thread_map_at(threads, thread)->tid,
							"value", (json_int_t)reading.value,
							"enabled", (json_int_t)reading.time_enabled,
							"running",
							(json_int_t)reading.time_running));
		}
	}
}

/* A counter that is @armed for the exec of a command that ran has been enabled. */
static int check_times(const struct lm_counts *counts, bool armed, struct lm_error *err)
{
	uint64_t enabled = 0;
	bool opened = false;

	for (size_t i = 0; i < lm_event_list_count(lm_counts_events(counts)); i++) {
		struct lm_count total;

		lm_counts_total(counts, i, &total);
		opened |= total.status != LM_NOT_SUPPORTED;
		enabled += total.sum.time_enabled;
		if (total.sum.time_running > total.sum.time_enabled)
			return LM_FAIL(err, -EPROTO, "%s ran for longer than it was enabled",
				       total.event->name);
	}
	if (armed && opened && !enabled)
		return LM_FAIL(err, -EPROTO, "the kernel did not enable the counters at the exec");
	return 0;
}

static void close_tallies(struct counting *counting)
{
	for (size_t i = 0; i < counting->tally_count; i++)
		lm_counters_free(TAKE(counting->tallies[i].counters));
}

static int on_end(struct instrument *instrument, struct lm_error *err)
{
	struct counting *counting = instrument->user;
	bool counted = false;
	int ret = 0;

	for (size_t i = 0; !ret && i < counting->tally_count; i++)
		if (counting->tallies[i].counters)
			ret = lm_counters_disable(counting->tallies[i].counters, err);
	for (size_t i = 0; !ret && i < counting->tally_count; i++) {
		const struct lm_counts *counts;

		if (!counting->tallies[i].counters)
			continue;
		counted = true;
		ret = lm_counters_read(counting->tallies[i].counters, &counts, err);
		ret = ret ?: check_times(counts, !instrument->over_regions, err);
		if (!ret)
			save_readings(&counting->tallies[i], counts, counting->regions + 1);
	}
	counting->regions += counted;
	close_tallies(counting);
	return ret;
}

static int run_once(struct measurement *measurement, struct tally *tallies, size_t count,
		    struct lm_error *err)
{
	struct counting counting = { .measurement = measurement,
				     .tallies = tallies,
				     .tally_count = count,
				     .earlier_threads = measurement->truth->thread_count };
	struct instrument instrument = { .user = &counting,
					 .over_regions = measures_regions(measurement),
					 .enable = on_begin,
					 .disable = on_end };
	int ret;

	for (size_t i = 0; i < count; i++)
		instrument.over_regions |= !!strstr(tallies[i].text, "mem:@");
	if (!instrument.over_regions) {
		instrument.open = on_launch;
		instrument.finish = on_end;
	}
	ret = record_command(measurement->recorder, &instrument, err);
	close_tallies(&counting);
	/* A known answer wants a count, not an estimate. Several events may crowd each other out.
	 */
	if (!ret && measurement->bundled && count == 1 && tallies->alone && tallies->hardware)
		return state_rivals(measurement, tallies->text, &tallies->sum, err);
	return ret;
}

int count_measure(struct measurement *measurement, struct lm_error *err)
{
	json_auto_t *events = count_named_events(measurement->with);
	size_t count = 0,
	       at_once = with_number(measurement->with, "at-once", json_object_size(events));
	json_t *saved = json_object(), *text;
	AUTOFREE struct tally *tallies = NULL;
	const char *name;
	int ret = 0;

	json_object_set_new(measurement->readings, "events", saved);
	json_object_foreach(events, name, text) {
		struct tally *tally = APPEND(tallies, count);

		tally->text = json_string_value(text);
		tally->saved =
			json_pack("{sO sb s[]}", "event", text, "hardware", false, "readings");
		json_object_set_new(saved, name, tally->saved);
	}
	for (size_t first = 0; !ret && first < count; first += at_once)
		ret = run_once(measurement, tallies + first, MIN(at_once, count - first), err);
	return ret;
}
