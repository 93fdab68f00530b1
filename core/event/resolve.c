#include "event/resolve.h"

#include "base/error.h"
#include "event/modifiers.h"
#include "event/names.h"
#include "event/native.h"
#include "event/pmu_events.h"
#include "event/stock.h"
#include "event/watchpoint.h"
#include "nearest.h"

#include <linesman/tracepoint.h>

#include <ctype.h>
#include <string.h>

DEFINE_AUTO(lm_tracefs);

static int resolve_generic(const struct lm_event_request *request,
			   const struct perf_event_attr *attr, struct lm_error *err)
{
	struct lm_pmu_list *pmus;
	int ret;

	if (!lm_is_core_type(attr->type))
		return lm_request_add(request, attr, err);
	ret = lm_event_list_pmus(request->list, &pmus, err);
	if (ret)
		return ret;
	ret = lm_pmus_are_hybrid(pmus) ? lm_request_add_on_cores(request, err)
				       : lm_request_add(request, attr, err);
	return MIN(ret, 0);
}

struct tracepoint_search {
	const struct lm_event_request *request;
	const struct lm_tracefs *tracefs;
};

static int add_tracepoint(void *user, const char *name, struct lm_error *err)
{
	const struct tracepoint_search *search = user;
	const struct lm_event_request *request = search->request;
	struct lm_event_list *list = request->list;
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT };
	uint64_t id;
	int ret = lm_tracefs_id(search->tracefs, name, &id, err);

	if (ret)
		return ret;
	attr.config = id;
	return lm_request_add(request, &attr, err)
		       ?: lm_request_name_variant(request, list->entries[list->count - 1], NULL,
						  name, err);
}

static int resolve_tracepoint(const struct lm_event_request *request, struct lm_error *err)
{
	struct tracepoint_search search = { .request = request };
	AUTO(lm_tracefs) *tracefs = NULL;
	size_t before = request->list->count;
	int ret = lm_tracefs_open(request->list->context, &tracefs, err);

	if (ret)
		return ret;
	search.tracefs = tracefs;
	if (!strpbrk(request->base, "*?["))
		return add_tracepoint(&search, request->base, err);
	ret = lm_tracefs_list(tracefs, request->base, add_tracepoint, &search, err);
	if (!ret && request->list->count == before)
		return LM_FAIL(err, -ENOENT,
			       "no tracepoint matches; `linesman events` lists those that exist");
	return ret;
}

static int resolve_native(const struct lm_event_request *request, struct lm_error *err)
{
	struct lm_event_list *list = request->list;
	struct perf_event_attr attr = { 0 };
	struct lm_pmu *pmu;
	int ret = lm_native_event_encode(request->base, &attr, err)
			  ?: lm_request_add(request, &attr, err);

	for (size_t i = 0; !ret && (pmu = lm_pmu_list_at(list->pmus, i)); i++)
		if (lm_pmu_type(pmu) == attr.type)
			return lm_event_entry_tie_to_pmu(list->entries[list->count - 1], pmu, err);
	return ret;
}

static int refuse_unknown(const struct lm_event_request *request, bool without_native,
			  struct lm_error *err)
{
	struct nearest nearest = { .typed = request->base };
	char names[400];
	struct lm_pmu *pmu;

	if (!request->terms) {
		lm_event_stock_suggest(request->list, request->base, names, sizeof(names));
		return LM_FAIL(err, -ENOENT, "no such event%s; %s%s%s`linesman events` lists all",
			       without_native ? " (native names need the package libpfm4)" : "",
			       *names ? "did you mean " : "", names, *names ? "? " : "");
	}
	if (strcmp(request->base, "cpu") == 0) {
		lm_event_explain(request->list->context,
				 &(struct perf_event_attr){ .type = PERF_TYPE_RAW }, 0, -1, -ENOENT,
				 err);
		return -ENOENT;
	}
	for (size_t i = 0; (pmu = lm_pmu_list_at(request->list->pmus, i)); i++)
		nearest_consider(&nearest, lm_pmu_name(pmu));
	return LM_FAIL(err, -ENOENT, "this machine has no PMU or event '%.100s'%s%s", request->base,
		       nearest.name ? "; the nearest PMU is " : "", nearest.name ?: "");
}

/* SYSTEM:EVENT and EVENT:QUALIFIER look alike. Tracepoints' systems start in lower case. */
static int resolve_by_name(const struct lm_event_request *request, struct lm_error *err)
{
	const char *colon = strchr(request->base, ':');
	bool traced = colon && !strchr(colon + 1, ':') && !isupper((unsigned char)*request->base);
	struct lm_error native;
	int ret = traced ? resolve_tracepoint(request, err) : -ENOENT;
	struct perf_event_attr attr;

	if (ret != -ENOENT && ret != -EACCES)
		return ret;
	if (!resolve_native(request, &native))
		return 0;
	if (native.code != -ENOENT && native.code != -ELIBACC)
		return LM_FAIL(err, native.code, "%s", native.message);
	if (!colon)
		return refuse_unknown(request, native.code == -ELIBACC, err);
	request->base[colon - request->base] = '\0';
	if (lm_generic_event_find(request->base, &attr))
		return lm_modifiers_refuse(colon + 1, err);
	return traced ? ret : refuse_unknown(request, native.code == -ELIBACC, err);
}

static const struct lm_event *find_defined(const struct lm_event_list *list, const char *name)
{
	for (size_t i = 0; list->defined && i < list->defined->count; i++)
		if (strcasecmp(list->defined->entries[i]->name, name) == 0)
			return &list->defined->entries[i]->event;
	return NULL;
}

static int resolve_defined(const struct lm_event_request *request, const struct lm_event *defined,
			   struct lm_error *err)
{
	const struct lm_event_list *list = request->list;
	int ret = lm_request_add(request, defined->attr, err);

	if (!ret &&
	    lm_event_entry_set_unit(list->entries[list->count - 1], defined->unit, defined->scale))
		return LM_FAIL_MEMORY(err);
	return ret;
}

static int resolve_base(const struct lm_event_request *request, struct lm_error *err)
{
	const struct lm_event *defined = find_defined(request->list, request->base);
	struct perf_event_attr attr = { 0 };
	struct lm_pmu_list *pmus;
	int ret;

	if (defined)
		return resolve_defined(request, defined, err);
	if (lm_is_watchpoint_name(request->base)) {
		ret = lm_watchpoint_parse(request->base, &attr, err);
		return ret ?: lm_request_add(request, &attr, err);
	}
	if (lm_generic_event_find(request->base, &attr))
		return resolve_generic(request, &attr, err);
	ret = lm_event_list_pmus(request->list, &pmus, err);
	if (!ret && request->terms)
		ret = lm_request_add_on_named_pmus(request, err);
	if (!ret)
		ret = lm_request_add_where_known(request, err);
	return ret ? MIN(ret, 0) : resolve_by_name(request, err);
}

/* Cuts the terms and the modifiers off @request->base. */
static int take_apart(struct lm_event_request *request, struct lm_error *err)
{
	char *open = strchr(request->base, '/'), *close = strrchr(request->base, '/');
	size_t prefix = lm_is_watchpoint_name(request->base) ? strlen(LM_WATCHPOINT_PREFIX) : 1;
	char *colon = strrchr(request->base, ':');

	if (open && open == lm_watchpoint_length_slash(request->base))
		open = strchr(open + 1, '/');
	if (open && open == close)
		return LM_FAIL(err, -EINVAL, "its terms need a closing slash, as in cpu/event=1/");
	if (open) {
		*open = *close = '\0';
		request->terms = open + 1;
		request->modifiers = close + 1 + (close[1] == ':');
	} else if (colon && colon >= request->base + prefix &&
		   (lm_is_modifiers(colon + 1) || !colon[1])) {
		*colon = '\0';
		request->modifiers = colon + 1;
	}
	return 0;
}

int lm_event_resolve(struct lm_event_list *list, const char *name, struct lm_error *err)
{
	AUTOFREE char *base = strdup(name);
	struct lm_event_request request = {
		.list = list, .typed = name, .base = base, .modifiers = ""
	};
	size_t first = list->count;
	int ret;

	if (!base)
		return LM_FAIL_MEMORY(err);
	ret = take_apart(&request, err) ?: resolve_base(&request, err);
	for (size_t i = first; !ret && i < list->count; i++) {
		struct lm_event_entry *entry = list->entries[i];

		if (lm_is_clock(&entry->attr) && lm_event_entry_set_unit(entry, "msec", 1e-6))
			return LM_FAIL_MEMORY(err);
		ret = lm_modifiers_apply(entry, request.modifiers, err);
	}
	return ret;
}
