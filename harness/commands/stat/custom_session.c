#include "commands/stat/custom_session.h"

#include "base/escape.h"
#include "base/memory.h"
#include "commands/stat/custom_text.h"
#include "commands/stat/printer.h"
#include "recorder/custom_profile.h"

#include <ctype.h>
#include <string.h>

#define DRAIN_INTERVAL_MS 250

struct choices {
	struct custom_choice *all;
	size_t count;
};

DEFINE_AUTO(custom_profile);
DEFINE_AUTO(lm_cpu_map);
DEFINE_AUTO(lm_custom_registry);

/* The event that @text starts with, up to its terms or the next name; NULL if not a custom one. */
static const struct lm_custom_event *event_at(const struct lm_custom_registry *registry,
					      const char *text)
{
	AUTOFREE char *name = xstrndup(text, strcspn(text, ",/"));

	return lm_custom_find(registry, name);
}

static const char *next_name(const char *text)
{
	const char *comma = strchr(text, ',');

	return comma ? comma + 1 : NULL;
}

bool names_custom_event(const struct word_list *events)
{
	AUTO(lm_custom_registry) *registry = NULL;

	if (lm_custom_registry_new(&registry, NULL))
		return false;
	for (size_t i = 0; i < events->count; i++)
		for (const char *text = events->words[i]; text; text = next_name(text))
			if (event_at(registry, text))
				return true;
	return false;
}

/* Reads "/TERM=N/" into @value, and returns whether that is all there is before the next name. */
static bool parse_term(const char *text, const char *opening, uint64_t *value)
{
	char *end;

	if (!starts_with(text, opening) || !isdigit((unsigned char)text[strlen(opening)]))
		return false;
	*value = strtoull(text + strlen(opening), &end, 10);
	return *value && *value <= INT64_MAX && *end == '/' && (!end[1] || end[1] == ',');
}

static int choose(const struct lm_custom_registry *registry, const char *text,
		  struct choices *choices)
{
	const struct lm_custom_event *event = event_at(registry, text);
	const char *terms = text + strcspn(text, ",/");
	int length = (int)strcspn(text, ",");
	struct custom_choice *choice;

	if (!event)
		return FAIL(EXIT_BAD_INPUT,
			    "'%.*s' is not a custom event, and those are measured in a run of "
			    "their own",
			    length, text);
	for (size_t i = 0; i < choices->count; i++)
		if (strcmp(choices->all[i].name, event->name) == 0)
			return FAIL(EXIT_BAD_INPUT, "%s is named twice", event->name);
	choice = APPEND(choices->all, choices->count);
	choice->name = event->name;
	if (*terms == '/' && !parse_term(terms, "/period=", &choice->period) &&
	    !parse_term(terms, "/freq=", &choice->frequency))
		return FAIL(EXIT_BAD_INPUT, "'%.*s' is neither %s/period=N/ nor %s/freq=N/", length,
			    text, event->name, event->name);
	return EXIT_FINE;
}

/* Waits on some CPUs can be told only by watching all, so -C is taken out of the target. */
static int take_cpus(const struct lm_context *context, struct foreground_request *target,
		     struct lm_cpu_map **cpus)
{
	AUTO(lm_cpu_map) *online = NULL;
	struct lm_error err;

	if (!target->cpus)
		return EXIT_FINE;
	if (lm_cpu_map_parse(target->cpus, cpus, &err) || lm_cpu_map_online(context, &online, &err))
		return FAIL(EXIT_BAD_INPUT, "-C: %s", err.message);
	lm_cpu_map_intersect(online, *cpus);
	if (!lm_cpu_map_count(online) || lm_cpu_map_count(online) < lm_cpu_map_count(*cpus))
		return FAIL(EXIT_BAD_INPUT, "-C: '%s' is not a list of online CPUs", target->cpus);
	target->cpus = NULL;
	target->all_cpus = !target->processes && !target->threads;
	return EXIT_FINE;
}

static int measure(const struct lm_context *context, const struct choices *choices,
		   const struct lm_cpu_map *cpus, struct foreground *foreground, json_t **document)
{
	struct custom_profile_options options = { .choices = choices->all,
						  .cpus = cpus,
						  .choice_count = choices->count };
	AUTO(custom_profile) *profile = NULL;
	struct lm_sampler *sampler;
	struct lm_error err;
	int status;

	if (custom_profile_open(context, foreground->target, &options, &profile, &err))
		return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	sampler = custom_profile_sampler(profile);
	status = foreground_start(foreground);
	if (status)
		return status;
	while (foreground_wait(foreground, lm_sampler_fd(sampler), DRAIN_INTERVAL_MS))
		if (lm_sampler_drain(sampler, &err))
			return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	if (custom_profile_finish(profile, document, &err))
		return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	return EXIT_FINE;
}

static int measure_and_print(const struct lm_context *context, const struct custom_session *session,
			     const struct choices *choices)
{
	AUTO(lm_output) *file = NULL;
	bool to_file = session->output && strcmp(session->output, "-") != 0;
	FILE *out = session->json || session->output ? stdout : stderr;
	struct foreground_request target = session->target;
	AUTO(lm_cpu_map) *cpus = NULL;
	json_auto_t *document = NULL;
	FOREGROUND(foreground);
	struct lm_error err;
	int status;

	if (to_file && open_counts_file(session->output, false, &file, &err))
		return fail_output(&err);
	out = file ? lm_output_stream(file) : out;
	target.stdout_is_ours = session->json && out == stdout;
	status = take_cpus(context, &target, &cpus) ?: foreground_open(&foreground, context, &target)
			 ?: measure(context, choices, cpus, &foreground, &document);
	if (status)
		return status;
	status = foreground_conclude(&foreground);
	json_object_set_new(document, "detached", json_boolean(foreground.detached));
	if (session->json)
		put_json(out, document);
	else
		print_custom_profile(out, document, session->by_thread);
	if (json_integer_value(json_object_get(document, "lost")))
		status = FAIL(EXIT_NOT_MEASURED,
			      "%lld records were lost, so the sums are too low; sample less often "
			      "with NAME/period=N/",
			      json_integer_value(json_object_get(document, "lost")));
	if (to_file && lm_output_commit(file, &err))
		return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	return status;
}

int run_custom_session(const struct lm_context *context, const struct custom_session *session)
{
	AUTO(lm_custom_registry) *registry = NULL;
	struct choices choices = { 0 };
	struct lm_error err;
	int status = EXIT_FINE;

	if (lm_custom_registry_new(&registry, &err))
		return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	for (size_t i = 0; i < session->events->count; i++)
		for (const char *text = session->events->words[i]; !status && text;
		     text = next_name(text))
			status = choose(registry, text, &choices);
	status = status ?: measure_and_print(context, session, &choices);
	free(choices.all);
	return status;
}
