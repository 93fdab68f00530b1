#include "event/pmu_events.h"

#include "base/error.h"
#include "event/terms.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#define UNCORE_PREFIX "uncore_"

int lm_event_entry_tie_to_pmu(struct lm_event_entry *entry, const struct lm_pmu *pmu,
			      struct lm_error *err)
{
	int ret;

	if (!lm_pmu_cpus(pmu))
		return 0;
	ret = lm_cpu_map_copy(lm_pmu_cpus(pmu), &entry->cpus, err);
	entry->pmu = pmu;
	entry->event.cpus = entry->cpus;
	entry->event.uncore = !lm_pmu_is_core(pmu);
	return ret;
}

bool lm_pmus_are_hybrid(const struct lm_pmu_list *pmus)
{
	const struct lm_pmu *pmu;
	size_t cores = 0;

	for (size_t i = 0; (pmu = lm_pmu_list_at(pmus, i)); i++)
		cores += lm_pmu_is_core(pmu);
	return cores > 1;
}

/* Adds PMU/@terms/. With @variant it is one of several, and its name says which. */
static int add_on_pmu(const struct lm_event_request *request, struct lm_pmu *pmu, const char *terms,
		      bool variant, struct lm_error *err)
{
	struct lm_event_entry *entry =
		lm_request_append(request, &(struct perf_event_attr){ .type = lm_pmu_type(pmu) });
	int ret;

	if (!entry)
		return LM_FAIL_MEMORY(err);
	ret = lm_event_entry_tie_to_pmu(entry, pmu, err)
		      ?: lm_terms_apply(entry, pmu, lm_pmus_are_hybrid(request->list->pmus), terms,
					err);
	if (!ret && variant)
		ret = lm_request_name_variant(request, entry, lm_pmu_name(pmu), terms, err);
	return ret;
}

static int add_on_each(const struct lm_event_request *request,
		       bool (*serves)(struct lm_pmu *pmu, const char *event), struct lm_error *err)
{
	const struct lm_pmu_list *pmus = request->list->pmus;
	bool has_terms = request->terms && *request->terms;
	AUTOFREE char *terms = NULL;
	struct lm_pmu *pmu;
	int matches = 0, ret = 0;

	if (asprintf(&terms, "%s%s%s", request->base, has_terms ? "," : "", request->terms ?: "") <
	    0) {
		terms = NULL;
		return LM_FAIL_MEMORY(err);
	}
	for (size_t i = 0; (pmu = lm_pmu_list_at(pmus, i)); i++)
		matches += serves(pmu, request->base);
	for (size_t i = 0; !ret && (pmu = lm_pmu_list_at(pmus, i)); i++)
		if (serves(pmu, request->base))
			ret = add_on_pmu(request, pmu, terms, matches > 1, err);
	return ret ?: matches;
}

static bool is_core(struct lm_pmu *pmu, const char *event)
{
	(void)event;
	return lm_pmu_is_core(pmu);
}

int lm_request_add_on_cores(const struct lm_event_request *request, struct lm_error *err)
{
	return add_on_each(request, is_core, err);
}

static bool has_event(struct lm_pmu *pmu, const char *event)
{
	return lm_pmu_event_find(pmu, event);
}

int lm_request_add_where_known(const struct lm_event_request *request, struct lm_error *err)
{
	return add_on_each(request, has_event, err);
}

/* "imc" and "uncore_imc" stand for uncore_imc_0, uncore_imc_1 and so on, as a glob would. */
static bool is_instance_of(const char *pmu, const char *typed)
{
	size_t length = strlen(typed);

	if (starts_with(pmu, UNCORE_PREFIX) && !starts_with(typed, UNCORE_PREFIX))
		pmu += strlen(UNCORE_PREFIX);
	if (strpbrk(typed, "*?["))
		return fnmatch(typed, pmu, 0) == 0;
	if (strncmp(pmu, typed, length) != 0)
		return false;
	pmu += length;
	return !*pmu || (*pmu == '_' && pmu[1] && !pmu[1 + strspn(pmu + 1, "0123456789abcdef")]);
}

static bool goes_by(const struct lm_pmu *pmu, const char *typed)
{
	return is_instance_of(lm_pmu_name(pmu), typed) ||
	       (lm_pmu_alias(pmu) && is_instance_of(lm_pmu_alias(pmu), typed));
}

int lm_request_add_on_named_pmus(const struct lm_event_request *request, struct lm_error *err)
{
	const struct lm_pmu_list *pmus = request->list->pmus;
	struct lm_pmu *pmu = lm_pmu_list_find(pmus, request->base);
	bool cores = strcmp(request->base, "cpu") == 0;
	int matches = 0;

	if (pmu)
		return add_on_pmu(request, pmu, request->terms, false, err) ?: 1;
	for (size_t i = 0; (pmu = lm_pmu_list_at(pmus, i)); i++) {
		int ret;

		if (cores ? !lm_pmu_is_core(pmu) : !goes_by(pmu, request->base))
			continue;
		ret = add_on_pmu(request, pmu, request->terms, true, err);
		if (ret)
			return ret;
		matches++;
	}
	return matches;
}
