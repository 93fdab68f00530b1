#include "check/run/plan.h"

#include "base/memory.h"
#include "check/run/cpu_groups.h"
#include "check/run/needs.h"
#include "input/json_fields.h"
#include "machine/description.h"
#include "output/cpu_list.h"

#include <string.h>

/* The most CPUs that one variant of --each-cpu gets. */
#define WIDTH_LIMIT 64

DEFINE_AUTO(lm_capabilities);
DEFINE_AUTO(lm_cpu_map);
DEFINE_AUTO(lm_pmu_list);

struct core_type {
	char *pmu; /* NULL on a machine without one */
	struct lm_cpu_map *cpus;
	struct lm_capabilities *capabilities; /* of those CPUs; NULL when they are all there are */
};

struct planner {
	const struct plan_request *request;
	struct lm_topology *topology;
	struct core_type *types;
	size_t type_count;
	struct plan *plan;
	struct lm_error *err;
};

static void planner_release(struct planner *planner)
{
	for (size_t i = 0; i < planner->type_count; i++) {
		free(planner->types[i].pmu);
		lm_cpu_map_free(planner->types[i].cpus);
		lm_capabilities_free(planner->types[i].capabilities);
	}
	free(planner->types);
	lm_topology_free(planner->topology);
}

static int add_core_type(struct planner *planner, const struct lm_pmu *pmu)
{
	AUTO(lm_cpu_map) *cpus = NULL;
	int ret = lm_cpu_map_copy(planner->request->cpus, &cpus, planner->err);

	if (!ret && pmu && lm_pmu_cpus(pmu))
		lm_cpu_map_intersect(cpus, lm_pmu_cpus(pmu));
	if (!ret && lm_cpu_map_count(cpus))
		*APPEND(planner->types, planner->type_count) =
			(struct core_type){ .pmu = pmu ? xstrdup(lm_pmu_name(pmu)) : NULL,
					    .cpus = TAKE(cpus) };
	return ret;
}

static int find_core_types(struct planner *planner)
{
	struct lm_context *context = planner->request->context;
	AUTO(lm_pmu_list) *pmus = NULL;
	int ret = lm_pmu_list_load(context, &pmus, planner->err);
	const struct lm_pmu *pmu;

	for (size_t i = 0; !ret && (pmu = lm_pmu_list_at(pmus, i)); i++) {
		if (lm_pmu_is_core(pmu))
			ret = add_core_type(planner, pmu);
	}
	if (!ret && !planner->type_count)
		return add_core_type(planner, NULL);
	for (size_t i = 0; !ret && planner->type_count > 1 && i < planner->type_count; i++) {
		LM_OPTIONS(lm_capabilities_options, options, .cpus = planner->types[i].cpus);

		ret = lm_capabilities_open(context, &options, &planner->types[i].capabilities,
					   planner->err);
	}
	return ret;
}

/* @variant, @pmu and @missing may be NULL. */
static int add_step(struct planner *planner, const struct check *check, const char *variant,
		    const struct lm_cpu_map *cpus, const char *pmu, json_t *missing)
{
	struct step *step = APPEND(planner->plan->steps, planner->plan->count);

	step->check = check;
	step->name = variant ? xasprintf("%s@%s", check->name, variant) : xstrdup(check->name);
	step->core_pmu = pmu ? xstrdup(pmu) : NULL;
	step->missing = json_incref(missing);
	return lm_cpu_map_copy(cpus, &step->cpus, planner->err);
}

/* The fewest neighbouring cores that meet the check's needs; 0 if it needs the whole machine. */
static size_t width_needed(const struct check *check)
{
	static const char *const local[] = { "nodes", "cache-domains", "core-types" };
	AUTO(lm_capabilities) *small = NULL;

	/* With no command and no probe it looks only at machine.*, which is the same on each. */
	if ((!check->run.launch.argv && strcmp(check->probe->name, "none") == 0) ||
	    lm_capabilities_new(&small, NULL))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(local); i++)
		lm_capabilities_set(small, &(struct lm_capability){ .name = local[i], .value = 1 },
				    NULL);
	for (size_t width = 1; width <= WIDTH_LIMIT; width++) {
		json_auto_t *missing = NULL;

		lm_capabilities_set(
			small, &(struct lm_capability){ .name = "cpus", .value = width }, NULL);
		lm_capabilities_set(
			small, &(struct lm_capability){ .name = "cores", .value = width }, NULL);
		missing = check_missing_need(small, check);
		if (!missing)
			return width;
	}
	return 0;
}

/* Plans the check on one kind of core: on each group of @width CPUs, or else on all at once. */
static int plan_core_type(struct planner *planner, const struct check *check,
			  const struct core_type *type, size_t width)
{
	__attribute__((cleanup(cpu_groups_release))) struct cpu_groups groups = { 0 };
	json_auto_t *missing =
		check_missing_need(type->capabilities ?: planner->request->capabilities, check);
	int ret = 0;

	if (width && !missing)
		ret = cpu_groups_add(&groups, planner->topology, type->cpus, width, planner->err);
	if (!ret && !groups.count)
		return add_step(planner, check, planner->type_count > 1 ? type->pmu : NULL,
				type->cpus, type->pmu, missing);
	for (size_t i = 0; !ret && i < groups.count; i++) {
		AUTOFREE char *list = cpu_list_text(groups.groups[i]);
		AUTOFREE char *variant = xasprintf("cpu%s%s", width > 1 ? "s" : "", list);

		ret = add_step(planner, check, variant, groups.groups[i], type->pmu, NULL);
	}
	return ret;
}

static int plan_check(struct planner *planner, const struct check *check)
{
	const struct plan_request *request = planner->request;
	json_auto_t *missing = check_missing_need(request->capabilities, check);
	size_t width = request->each_cpu ? width_needed(check) : 0;
	json_auto_t *values = json_object();
	int ret = 0;

	/* Now, so that the results hold all that a replay asks for even if the run dies. */
	check_add_machine_values(request->capabilities, check, values);
	if (!width && !check->each_core_type)
		return add_step(planner, check, NULL, request->cpus, NULL, missing);
	for (size_t i = 0; !ret && i < planner->type_count; i++)
		ret = plan_core_type(planner, check, &planner->types[i], width);
	return ret;
}

int plan_live(const struct suite_set *suites, const struct plan_request *request, struct plan *plan,
	      struct lm_error *err)
{
	__attribute__((cleanup(planner_release))) struct planner planner = { .request = request,
									     .plan = plan,
									     .err = err };
	int ret = find_core_types(&planner);

	if (!ret && request->each_cpu)
		ret = lm_topology_load(request->context, 0, &planner.topology, err);
	for (size_t i = 0; i < suites->count; i++) {
		for (size_t j = 0; !ret && j < suites->suites[i]->check_count; j++)
			ret = plan_check(&planner, &suites->suites[i]->checks[j]);
	}
	return ret;
}

static void plan_saved(const struct check *check, const json_t *results,
		       struct lm_capabilities *capabilities, struct plan *plan)
{
	json_t *saved;
	size_t index;

	json_array_foreach(json_object_get(results, "checks"), index, saved) {
		if (string_is(saved, "suite", check->suite->name) &&
		    string_is(saved, "check", check->name))
			*APPEND(plan->steps, plan->count) = (struct step){
				.check = check,
				.name = xstrdup(string_at(saved, "name")),
				.missing = check_missing_need(capabilities, check),
				.saved = saved,
			};
	}
}

void plan_replay(const struct suite_set *suites, const json_t *results,
		 struct lm_capabilities *capabilities, struct plan *plan)
{
	for (size_t i = 0; i < suites->count; i++) {
		for (size_t j = 0; j < suites->suites[i]->check_count; j++)
			plan_saved(&suites->suites[i]->checks[j], results, capabilities, plan);
	}
}

bool step_matches(const struct step *step, const char *pattern)
{
	const char *suite = step->check->suite->name;

	return check_name_matches(pattern, suite, step->name) ||
	       check_name_matches(pattern, suite, step->check->name);
}

static bool matches_any(const struct step *step, const struct word_list *patterns)
{
	for (size_t i = 0; i < patterns->count; i++) {
		if (step_matches(step, patterns->words[i]))
			return true;
	}
	return false;
}

static void step_release(struct step *step)
{
	free(step->name);
	lm_cpu_map_free(step->cpus);
	free(step->core_pmu);
	json_decref(step->missing);
}

void plan_select(struct plan *plan, const struct word_list *filters,
		 const struct word_list *excludes)
{
	size_t kept = 0;

	for (size_t i = 0; i < plan->count; i++) {
		struct step *step = &plan->steps[i];

		if ((!filters->count || matches_any(step, filters)) && !matches_any(step, excludes))
			plan->steps[kept++] = *step;
		else
			step_release(step);
	}
	plan->count = kept;
}

void plan_release(struct plan *plan)
{
	for (size_t i = 0; i < plan->count; i++)
		step_release(&plan->steps[i]);
	free(plan->steps);
	*plan = (struct plan){ 0 };
}
