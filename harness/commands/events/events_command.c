/* `linesman events`: lists the stock, expands qualifiers, and sweeps. */
#include "base/escape.h"
#include "base/memory.h"
#include "cli/command.h"
#include "commands/events/expansion.h"
#include "commands/events/listing.h"
#include "commands/events/sweep.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#define ALL_KINDS (2 * LM_EVENT_CUSTOM - 1)
#define MOST_NAMES 10000000
/* A hardware event has a run of its own, of about half a second. */
#define MOST_SWEPT 100000

DEFINE_AUTO(lm_event_list);
DEFINE_AUTO(lm_event_stock);
DEFINE_AUTO(sweep);

struct settings {
	struct word_list events;
	const char *expand;
	long k; /* -1 when not given */
	long limit;
	bool sweep;
	bool json;
	bool verbose;
	bool try_all;
};

/* The kind that @word names, or 0 when it is a pattern. */
static unsigned int kind_named(const char *word)
{
	for (unsigned int kind = 1; kind <= LM_EVENT_CUSTOM; kind <<= 1)
		if (strcmp(word, lm_event_kind_name(kind)) == 0)
			return kind;
	return 0;
}

static unsigned int kinds_to_load(const struct settings *settings, const struct word_list *words)
{
	unsigned int kinds = 0;

	if (settings->expand || settings->k >= 0)
		return LM_EVENT_NATIVE;
	for (size_t i = 0; i < words->count; i++)
		kinds |= kind_named(words->words[i]) ?: ALL_KINDS;
	if (!settings->sweep)
		return kinds ?: ALL_KINDS;
	/* Thousands of tracepoints take minutes to close, so they are swept only when asked for. */
	if (!kinds && !settings->events.count)
		kinds = ALL_KINDS & ~LM_EVENT_TRACEPOINT;
	return kinds & ~LM_EVENT_CUSTOM;
}

static bool matches(const struct lm_stock_event *event, const char *word)
{
	if (kind_named(word))
		return kind_named(word) == event->kind;
	if (strpbrk(word, "*?["))
		return fnmatch(word, event->name, FNM_CASEFOLD) == 0;
	return strcasestr(event->name, word);
}

static bool is_chosen(const struct lm_stock_event *event, const struct word_list *words)
{
	for (size_t i = 0; i < words->count; i++)
		if (matches(event, words->words[i]))
			return true;
	return !words->count;
}

static int refuse_choice(const struct lm_event_stock *stock, const struct word_list *words)
{
	struct nearest nearest = { .typed = words->count ? words->words[0] : "native" };
	const struct lm_stock_event *event;

	for (size_t i = 0; (event = lm_event_stock_at(stock, i)); i++)
		nearest_consider(&nearest, event->name);
	if (!nearest.name)
		return FAIL(EXIT_NOT_MEASURED, "there are no %s events to list here%s",
			    nearest.typed,
			    strcmp(nearest.typed, "native") == 0
				    ? "; LIBPFM_FORCE_PMU=NAME lists another CPU's"
				    : "");
	return FAIL(EXIT_BAD_INPUT, "no event matches '%s'; the nearest is %s", nearest.typed,
		    nearest.name);
}

static int list(const struct lm_context *context, const struct settings *settings,
		const struct lm_event_stock *stock, const struct word_list *words)
{
	struct listing listing = { .context = context,
				   .json = settings->json,
				   .verbose = settings->verbose,
				   .try_all = settings->try_all };
	AUTOFREE const struct lm_stock_event **chosen = NULL;
	const struct lm_stock_event *event;

	for (size_t i = 0; (event = lm_event_stock_at(stock, i)); i++)
		if (is_chosen(event, words))
			*APPEND(chosen, listing.count) = event;
	if (!listing.count)
		return refuse_choice(stock, words);
	listing.events = chosen;
	print_listing(&listing);
	return EXIT_FINE;
}

/* Without -k, a sweep takes each qualifier on its own. */
static int plan_expansion(const struct settings *settings, const struct lm_event_stock *stock,
			  const struct word_list *words, struct expansion *expansion)
{
	uint64_t limit = settings->limit ?: settings->sweep ? MOST_SWEPT : MOST_NAMES;
	const struct lm_stock_event *event;
	struct lm_error err;

	if (settings->expand && expansion_read(expansion, stock, settings->expand, &err))
		return FAIL(EXIT_BAD_INPUT, "%s", err.message);
	for (size_t i = 0; !settings->expand && (event = lm_event_stock_at(stock, i)); i++)
		if (is_chosen(event, words))
			expansion_add(expansion, event->name, event,
				      settings->k >= 0 ? settings->k : event->qualifier_count > 0);
	if (!expansion->count && !settings->expand && (words->count || !settings->events.count))
		return refuse_choice(stock, words);
	if (expansion->total > limit)
		return FAIL(EXIT_BAD_INPUT,
			    "that would give %s%" PRIu64 " names, over the limit of %" PRIu64
			    "; choose fewer events or qualifiers, or raise --limit",
			    expansion->total == UINT64_MAX ? "at least " : "", expansion->total,
			    limit);
	return EXIT_FINE;
}

struct name_printer {
	bool json;
	bool started;
};

static int print_name(void *user, const char *name, struct lm_error *err)
{
	struct name_printer *printer = user;

	(void)err;
	if (printer->json) {
		json_auto_t *text = json_text(name);

		fputs(printer->started ? ",\n    " : "\n    ", stdout);
		json_dumpf(text, stdout, JSON_ENCODE_ANY);
	} else {
		put_text(stdout, name);
		putchar('\n');
	}
	printer->started = true;
	/* This ends the names, and main() reports the failed write. */
	return ferror(stdout);
}

static int print_names(const struct expansion *expansion, bool json)
{
	struct name_printer printer = { .json = json };
	struct lm_error err;

	if (json)
		printf("{\n  \"format\": \"linesman-expansion\",\n  \"version\": 1,\n"
		       "  \"count\": %" PRIu64 ",\n  \"events\": [",
		       expansion->total);
	if (expansion_visit(expansion, print_name, &printer, &err) < 0)
		return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	if (json)
		puts("\n  ]\n}");
	return EXIT_FINE;
}

struct sweeping {
	const struct lm_context *context;
	struct sweep *sweep;
	bool only_available; /* nothing was asked for by name, so the rest go unmentioned */
};

static int sweep_list(const struct sweeping *sweeping, const struct lm_event_list *events,
		      struct lm_error *err)
{
	const struct lm_event *event;
	int ret = 0;

	for (size_t i = 0; !ret && (event = lm_event_list_at(events, i)); i++)
		if (!sweeping->only_available || !lm_event_try(sweeping->context, event, NULL))
			ret = sweep_add(sweeping->sweep, event, err);
	return ret;
}

static int sweep_name(void *user, const char *name, struct lm_error *err)
{
	const struct sweeping *sweeping = user;
	AUTO(lm_event_list) *events = NULL;
	int ret = lm_event_list_new(sweeping->context, &events, err);

	if (ret)
		return ret;
	if (!lm_event_list_parse(events, name, err))
		return sweep_list(sweeping, events, err);
	if (!sweeping->only_available)
		sweep_add_unavailable(sweeping->sweep, name, err->message);
	return 0;
}

static int run_sweep(const struct lm_context *context, const struct settings *settings,
		     const struct expansion *expansion, bool only_available)
{
	AUTO(sweep) *sweep = sweep_new(context, settings->json);
	struct sweeping sweeping = { context, sweep, only_available };
	AUTO(lm_event_list) *named = NULL;
	struct lm_error err;
	int ret = lm_event_list_new(context, &named, &err);

	for (size_t i = 0; !ret && i < settings->events.count; i++)
		ret = lm_event_list_parse(named, settings->events.words[i], &err);
	if (ret)
		return FAIL(ret == -EACCES ? EXIT_NOT_MEASURED : EXIT_BAD_INPUT, "%s", err.message);
	if (sweep_list(&sweeping, named, &err) ||
	    expansion_visit(expansion, sweep_name, &sweeping, &err) || sweep_finish(sweep, &err))
		return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	return EXIT_FINE;
}

static int run(struct lm_context *context, const void *given, const struct word_list *words)
{
	__attribute__((cleanup(expansion_release))) struct expansion expansion = { 0 };
	const struct settings *settings = given;
	bool expands = settings->expand || settings->k >= 0;
	unsigned int kinds = kinds_to_load(settings, words);
	AUTO(lm_event_stock) *stock = NULL;
	struct lm_error err;
	int status;

	if (settings->expand && (settings->k >= 0 || words->count))
		return FAIL(EXIT_BAD_INPUT,
			    "--expand takes its events and counts from the file alone");
	if (settings->events.count && !settings->sweep)
		return FAIL(EXIT_BAD_INPUT, "-e goes with --sweep; to list events, give a pattern");
	if (lm_event_stock_load(context, kinds, &stock, &err) ||
	    (kinds & LM_EVENT_CUSTOM && add_custom_events(stock, &err)))
		return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	if (!expands && !settings->sweep)
		return list(context, settings, stock, words);
	status = plan_expansion(settings, stock, words, &expansion);
	if (status || !settings->sweep)
		return status ?: print_names(&expansion, settings->json);
	return run_sweep(context, settings, &expansion,
			 !expands && !words->count && !settings->events.count);
}

static const struct command events_command = {
	.name = "events",
	.summary = "list events, expand their qualifiers, or find out what they count",
	.usage = "[OPTIONS] [KIND | PATTERN ...]",
	.description =
		"Lists this machine's events and whether each opens. A KIND is native, generic,\n"
		"sysfs, software, tracepoint or custom. A PATTERN is a glob or part of a name.\n"
		"\n"
		"--sweep counts the chosen events over benchmarks of known behaviour, and says\n"
		"for each what it tracks, or that it is dead or noisy. By default it takes every\n"
		"event that opens, but for tracepoints.",
	.examples = "linesman events 'L2_*'\n"
		    "LIBPFM_FORCE_PMU=icx linesman events -k 2\n"
		    "linesman events --sweep software 'sched:*'",
	.options =
		(const struct command_option[]){
			OPTION(0, "expand", "FILE", STRING, expand,
			       "for each line `NAME K`, give NAME with every K of its qualifiers"),
			OPTION('k', NULL, "K", INTEGER, k, "do so for every native event",
			       .maximum = 1000),
			OPTION(0, "limit", "N", INTEGER, limit,
			       "refuse more names than N; 10 million, or 100,000 to sweep",
			       .minimum = 1, .maximum = 1e15),
			OPTION(0, "sweep", NULL, FLAG, sweep, "find out what each event counts"),
			OPTION('e', "event", "EVENTS", LIST, events,
			       "sweep these, named as for stat"),
			OPTION('v', "verbose", NULL, FLAG, verbose, "describe each qualifier"),
			OPTION(0, "try-all", NULL, FLAG, try_all,
			       "open every tracepoint, not one for all; takes minutes"),
			OPTION(0, "json", NULL, FLAG, json, "write one JSON document"),
			{ 0 },
		},
	.defaults = &(const struct settings){ .k = -1 },
	.settings_size = sizeof(struct settings),
	.operands = OPERANDS_MIXED,
	.run = run,
};

REGISTER(command, events_command);
