#include "commands/events/listing.h"

#include "base/escape.h"
#include "base/memory.h"
#include "old_headers.h"

#include <linesman/custom.h>

#include <string.h>

/* Closing a tracepoint takes the kernel up to 90 ms, and a kernel has thousands. */
#define TRACEPOINTS_TO_TRY 16
#define LINE_WIDTH 100

DEFINE_AUTO(lm_custom_registry);
DEFINE_AUTO(lm_event_list);
DEFINE_AUTO(lm_recording);
DEFINE_AUTO(lm_sampler);
DEFINE_AUTO(lm_target);

struct availability {
	char *refusal; /* NULL when it opens */
	bool tried; /* else it is taken to open as another tracepoint does */
};

int add_custom_events(struct lm_event_stock *stock, struct lm_error *err)
{
	AUTO(lm_custom_registry) *registry = NULL;
	int ret = lm_custom_registry_new(&registry, err);
	const struct lm_custom_event *custom;

	for (size_t i = 0; !ret && (custom = lm_custom_at(registry, i)); i++) {
		const struct lm_stock_event event = { .name = custom->name,
						      .description = custom->description,
						      .kind = LM_EVENT_CUSTOM };

		ret = lm_event_stock_add(stock, &event, err);
	}
	return ret;
}

static int try_custom_event(const struct lm_context *context, const char *name,
			    struct lm_error *err)
{
	pid_t self = gettid();
	LM_OPTIONS(lm_target_options, options, .threads = &self, .thread_count = 1);
	LM_OPTIONS(lm_sampler_options, small, .ring_size = 16384);
	AUTO(lm_target) *target = NULL;
	AUTO(lm_recording) *recording = NULL;
	AUTO(lm_sampler) *sampler = NULL;
	AUTO(lm_custom_registry) *registry = NULL;
	struct lm_custom_instance *instance;
	int ret = lm_target_open(context, &options, &target, err);

	if (!ret)
		ret = lm_recording_new(&recording, err) ?: lm_custom_registry_new(&registry, err);
	if (!ret)
		ret = lm_sampler_new(context, target, recording, &small, &sampler, err);
	if (!ret)
		ret = lm_custom_create(registry, name, sampler, NULL, &instance, err);
	return ret ?: lm_sampler_open(sampler, err);
}

/* An event that one half of a hybrid CPU has is available. */
static int try_event(const struct lm_context *context, const struct lm_stock_event *event,
		     struct lm_error *err)
{
	AUTO(lm_event_list) *list = NULL;
	int ret;

	if (event->kind == LM_EVENT_CUSTOM)
		return try_custom_event(context, event->name, err);
	ret = lm_event_list_new(context, &list, err) ?: lm_event_list_parse(list, event->name, err);
	if (ret && list && event->qualifier_count) {
		AUTOFREE char *name = xasprintf("%s:%s", event->name, event->qualifiers[0].name);

		ret = lm_event_list_parse(list, name, err);
	}
	if (ret)
		return ret;
	for (size_t i = 0; i < lm_event_list_count(list); i++)
		if (!lm_event_try(context, lm_event_list_at(list, i), err))
			return 0;
	return err->code;
}

/* The same permission governs all tracepoints, but for those that belong to ftrace itself. */
static bool is_ordinary_tracepoint(const struct lm_stock_event *event)
{
	return event->kind == LM_EVENT_TRACEPOINT && strncmp(event->name, "ftrace:", 7) != 0;
}

static struct availability *try_events(const struct listing *listing)
{
	struct availability *all = xcalloc(listing->count + 1, sizeof(*all));
	const struct availability *specimen = NULL;
	size_t tracepoints = 0;

	for (size_t i = 0; i < listing->count; i++)
		tracepoints += is_ordinary_tracepoint(listing->events[i]);
	for (size_t i = 0; i < listing->count; i++) {
		bool ordinary = is_ordinary_tracepoint(listing->events[i]);
		struct lm_error err;

		if (ordinary && specimen) {
			all[i].refusal = specimen->refusal ? xstrdup(specimen->refusal) : NULL;
			continue;
		}
		all[i].tried = true;
		if (try_event(listing->context, listing->events[i], &err))
			all[i].refusal = xstrdup(err.message);
		if (ordinary && tracepoints > TRACEPOINTS_TO_TRY && !listing->try_all)
			specimen = &all[i];
	}
	return all;
}

static json_t *event_json(const struct lm_stock_event *event, const struct availability *state)
{
	json_t *qualifiers = json_array();

	for (size_t i = 0; i < event->qualifier_count; i++)
		json_array_append_new(qualifiers,
				      json_pack("{so so}", "name",
						json_text(event->qualifiers[i].name), "description",
						json_text(event->qualifiers[i].description)));
	return json_pack("{so ss so so sb sb so}", "name", json_text(event->name), "kind",
			 lm_event_kind_name(event->kind), "description",
			 json_text(event->description), "qualifiers", qualifiers, "opens",
			 !state->refusal, "tried", state->tried, "reason",
			 json_text(state->refusal));
}

static void print_json(const struct listing *listing, const struct availability *states)
{
	json_t *events = json_array();
	json_auto_t *document = json_pack("{ss si so}", "format", "linesman-events", "version", 1,
					  "events", events);

	for (size_t i = 0; i < listing->count; i++)
		json_array_append_new(events, event_json(listing->events[i], &states[i]));
	put_json(stdout, document);
}

static void print_qualifiers(const struct lm_stock_event *event, bool verbose)
{
	size_t column = 0;

	for (size_t i = 0; i < event->qualifier_count; i++) {
		const struct lm_qualifier *qualifier = &event->qualifiers[i];

		if (!column || verbose || column + strlen(qualifier->name) + 2 > LINE_WIDTH)
			column = printf("\n%10s", "") - 1;
		column += printf(verbose ? " :%-36s " : " :%s", qualifier->name);
		if (verbose)
			put_text(stdout, qualifier->description);
	}
}

static void print_event(const struct lm_stock_event *event, const char *mark, bool verbose)
{
	AUTOFREE char *name = escape_text(event->name);

	printf(*event->description ? "  %-6s %-39s " : "  %-6s %s", mark, name);
	put_text(stdout, event->description);
	print_qualifiers(event, verbose);
	putchar('\n');
}

/* The number, from 1, under which @reason is explained at the end. */
static size_t footnote(const char ***reasons, size_t *count, const char *reason)
{
	for (size_t i = 0; i < *count; i++)
		if (strcmp((*reasons)[i], reason) == 0)
			return i + 1;
	*APPEND(*reasons, *count) = reason;
	return *count;
}

static void print_text(const struct listing *listing, const struct availability *states)
{
	AUTOFREE const char **reasons = NULL;
	size_t reason_count = 0, untried = 0;

	for (size_t i = 0; i < listing->count; i++) {
		const struct lm_stock_event *event = listing->events[i];
		char mark[32] = "opens";

		if (!i || event->kind != listing->events[i - 1]->kind)
			printf("%s%s events:\n", i ? "\n" : "", lm_event_kind_name(event->kind));
		if (states[i].refusal)
			snprintf(mark, sizeof(mark), "no [%zu]",
				 footnote(&reasons, &reason_count, states[i].refusal));
		untried += !states[i].tried;
		print_event(event, mark, listing->verbose);
	}
	if (reason_count || untried)
		putchar('\n');
	for (size_t i = 0; i < reason_count; i++) {
		printf("[%zu] ", i + 1);
		put_text(stdout, reasons[i]);
		putchar('\n');
	}
	if (untried)
		printf("One tracepoint was opened for %zu others; --try-all opens each.\n",
		       untried);
}

void print_listing(const struct listing *listing)
{
	AUTOFREE struct availability *states = try_events(listing);

	if (listing->json)
		print_json(listing, states);
	else
		print_text(listing, states);
	for (size_t i = 0; i < listing->count; i++)
		free(states[i].refusal);
}
