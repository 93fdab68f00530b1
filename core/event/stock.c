#include "event/stock.h"

#include "base/array.h"
#include "base/error.h"
#include "event/list.h"
#include "event/names.h"
#include "event/native.h"
#include "language.h"

#include <linesman/tracepoint.h>

#include <stdio.h>
#include <string.h>

#define SUGGESTIONS 3

struct lm_event_stock {
	struct lm_stock_event **events; /* each is one block with its qualifiers and strings */
	size_t count;
	size_t capacity;
	size_t longest_qualifier;
};

DEFINE_AUTO(lm_event_stock);
DEFINE_AUTO(lm_pmu_list);
DEFINE_AUTO(lm_tracefs);

const char *lm_event_kind_name(enum lm_event_kind kind)
{
	static const char *const names[] = { "native",	 "generic",    "sysfs",
					     "software", "tracepoint", "custom" };
	size_t bit = __builtin_ffs(kind);

	return bit && bit <= ARRAY_SIZE(names) ? names[bit - 1] : "unknown";
}

void lm_event_stock_free(struct lm_event_stock *stock)
{
	if (!stock)
		return;
	for (size_t i = 0; i < stock->count; i++)
		free(stock->events[i]);
	free(stock->events);
	free(stock);
}

static size_t text_size(const char *text)
{
	return strlen(text ?: "") + 1;
}

static const char *place_text(char **room, const char *text)
{
	char *start = *room;

	*room = stpcpy(start, text ?: "") + 1;
	return start;
}

int lm_event_stock_add(struct lm_event_stock *stock, const struct lm_stock_event *event,
		       struct lm_error *err)
{
	size_t size = sizeof(*event) + text_size(event->name) + text_size(event->description);
	struct lm_qualifier *qualifiers;
	struct lm_stock_event *copy;
	char *room;

	for (size_t i = 0; i < event->qualifier_count; i++)
		size += sizeof(*qualifiers) + text_size(event->qualifiers[i].name) +
			text_size(event->qualifiers[i].description);
	if (lm_array_reserve(&stock->events, &stock->capacity, stock->count + 1, sizeof(copy)))
		return LM_FAIL_MEMORY(err);
	copy = malloc(size);
	if (!copy)
		return LM_FAIL_MEMORY(err);
	qualifiers = (struct lm_qualifier *)(copy + 1);
	room = (char *)(qualifiers + event->qualifier_count);
	*copy = *event;
	copy->name = place_text(&room, event->name);
	copy->description = place_text(&room, event->description);
	copy->qualifiers = qualifiers;
	for (size_t i = 0; i < event->qualifier_count; i++) {
		qualifiers[i].name = place_text(&room, event->qualifiers[i].name);
		qualifiers[i].description = place_text(&room, event->qualifiers[i].description);
		stock->longest_qualifier =
			MAX(stock->longest_qualifier, strlen(qualifiers[i].name));
	}
	stock->events[stock->count++] = copy;
	return 0;
}

static int add(struct lm_event_stock *stock, enum lm_event_kind kind, const char *name,
	       const char *description, struct lm_error *err)
{
	const struct lm_stock_event event = { .name = name,
					      .description = description,
					      .kind = kind };

	return lm_event_stock_add(stock, &event, err);
}

static int list_named(struct lm_event_stock *stock, enum lm_event_kind kind, uint32_t type,
		      struct lm_error *err)
{
	const struct lm_generic_event *event;
	int ret = 0;

	for (size_t i = 0; !ret && (event = lm_generic_event_at(i)); i++)
		if (event->type == type)
			ret = add(stock, kind, event->name, event->description, err);
	return ret;
}

static int list_generic(struct lm_event_stock *stock, struct lm_error *err)
{
	int ret = list_named(stock, LM_EVENT_GENERIC, PERF_TYPE_HARDWARE, err);
	char name[64];

	for (uint64_t cache = 0; cache < PERF_COUNT_HW_CACHE_MAX; cache++)
		for (uint64_t operation = 0; operation < PERF_COUNT_HW_CACHE_OP_MAX; operation++)
			for (uint64_t miss = 0; !ret && miss <= 1; miss++)
				if (lm_cache_event_name(cache | operation << 8 | miss << 16, name,
							sizeof(name)))
					ret = add(stock, LM_EVENT_GENERIC, name, "", err);
	return ret;
}

static int list_sysfs(struct lm_event_stock *stock, const struct lm_context *context,
		      struct lm_error *err)
{
	AUTO(lm_pmu_list) *pmus = NULL;
	int ret = lm_pmu_list_load(context, &pmus, err);
	const struct lm_pmu_event *event;
	struct lm_pmu *pmu;
	char name[520];

	for (size_t i = 0; !ret && (pmu = lm_pmu_list_at(pmus, i)); i++) {
		for (size_t j = 0; !ret && (event = lm_pmu_event_at(pmu, j)); j++) {
			snprintf(name, sizeof(name), "%s/%s/", lm_pmu_name(pmu), event->name);
			ret = add(stock, LM_EVENT_SYSFS, name, event->terms, err);
		}
	}
	return ret;
}

static int add_tracepoint(void *stock, const char *name, struct lm_error *err)
{
	return add(stock, LM_EVENT_TRACEPOINT, name, "", err);
}

static int list_tracepoints(struct lm_event_stock *stock, const struct lm_context *context,
			    struct lm_error *err)
{
	AUTO(lm_tracefs) *tracefs = NULL;

	return lm_tracefs_open(context, &tracefs, err)
		       ?: lm_tracefs_list(tracefs, NULL, add_tracepoint, stock, err);
}

static int list_kind(struct lm_event_stock *stock, const struct lm_context *context,
		     enum lm_event_kind kind, struct lm_error *err)
{
	switch (kind) {
	case LM_EVENT_NATIVE:
		return lm_native_events_list(stock, err);
	case LM_EVENT_GENERIC:
		return list_generic(stock, err);
	case LM_EVENT_SYSFS:
		return list_sysfs(stock, context, err);
	case LM_EVENT_SOFTWARE:
		return list_named(stock, kind, PERF_TYPE_SOFTWARE, err);
	case LM_EVENT_TRACEPOINT:
		return list_tracepoints(stock, context, err);
	default:
		return 0;
	}
}

int lm_event_stock_load(const struct lm_context *context, unsigned int kinds,
			struct lm_event_stock **stock, struct lm_error *err)
{
	AUTO(lm_event_stock) *made = calloc(1, sizeof(*made));

	if (!made)
		return LM_FAIL_MEMORY(err);
	for (unsigned int kind = LM_EVENT_NATIVE; kind <= LM_EVENT_CUSTOM; kind <<= 1) {
		struct lm_error cause;
		int ret = kinds & kind ? list_kind(made, context, kind, &cause) : 0;

		if (ret == -ENOMEM)
			return LM_FAIL_MEMORY(err);
		if (ret)
			lm_context_warn(context, "%s events are not listed: %s",
					lm_event_kind_name(kind), cause.message);
	}
	*stock = TAKE(made);
	return 0;
}

size_t lm_event_stock_count(const struct lm_event_stock *stock)
{
	return stock->count;
}

const struct lm_stock_event *lm_event_stock_at(const struct lm_event_stock *stock, size_t index)
{
	return index < stock->count ? stock->events[index] : NULL;
}

size_t lm_event_stock_longest_qualifier(const struct lm_event_stock *stock)
{
	return stock->longest_qualifier;
}

static const char *without_pmu(const char *name)
{
	const char *separator = strstr(name, "::");

	return separator ? separator + 2 : name;
}

const struct lm_stock_event *lm_event_stock_find(const struct lm_event_stock *stock,
						 const char *name)
{
	for (size_t i = 0; i < stock->count; i++)
		if (strcasecmp(stock->events[i]->name, name) == 0)
			return stock->events[i];
	for (size_t i = 0; i < stock->count; i++)
		if (strcasecmp(without_pmu(stock->events[i]->name), name) == 0 ||
		    strcasecmp(stock->events[i]->name, without_pmu(name)) == 0)
			return stock->events[i];
	return NULL;
}

/* A name that holds what was typed is as close as one with a slip or two. */
static unsigned int distance_to(const char *typed, const char *name)
{
	unsigned int distance = lm_name_distance(typed, name);

	return strlen(typed) >= 4 && strcasestr(name, typed) ? MIN(distance, 2) : distance;
}

struct suggestion {
	const char *name;
	unsigned int distance;
};

/* Keeps the nearest names in order. Of two that are as near, the earlier stands. */
static void consider(struct suggestion nearest[SUGGESTIONS], struct suggestion candidate)
{
	size_t at = SUGGESTIONS;

	for (; at && candidate.distance < nearest[at - 1].distance; at--)
		if (at < SUGGESTIONS)
			nearest[at] = nearest[at - 1];
	if (at < SUGGESTIONS)
		nearest[at] = candidate;
}

void lm_event_stock_suggest(const struct lm_event_list *list, const char *typed, char *buffer,
			    size_t size)
{
	AUTO(lm_event_stock) *stock = calloc(1, sizeof(*stock));
	/* One slip, and another for each four letters. */
	unsigned int limit = 1 + MIN(strlen(typed), 24) / 4;
	struct suggestion nearest[SUGGESTIONS];
	size_t count = 0, length = 0;

	for (size_t i = 0; i < SUGGESTIONS; i++)
		nearest[i] = (struct suggestion){ .distance = limit + 1 };
	for (unsigned int kind = LM_EVENT_SOFTWARE; stock && kind; kind >>= 1)
		list_kind(stock, list->context, kind, NULL);
	for (size_t i = 0; stock && list->defined && i < list->defined->count; i++)
		add(stock, LM_EVENT_CUSTOM, list->defined->entries[i]->name, "", NULL);
	for (size_t i = 0; stock && i < stock->count; i++) {
		const char *name = without_pmu(stock->events[i]->name);

		consider(nearest,
			 (struct suggestion){ name, distance_to(without_pmu(typed), name) });
	}
	while (count < SUGGESTIONS && nearest[count].name &&
	       nearest[count].distance <= nearest[0].distance + 1)
		count++;
	*buffer = '\0';
	for (size_t i = 0; i < count && length < size; i++) {
		const char *joint = i + 1 == count ? " or " : ", ";

		length += snprintf(buffer + length, size - length, "%s%s", i ? joint : "",
				   nearest[i].name);
	}
}
