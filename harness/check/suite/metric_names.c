#include "check/suite/metric_names.h"

#include "base/memory.h"
#include "nearest.h"

#include <linesman/capability.h>

#include <errno.h>
#include <limits.h>
#include <string.h>

struct search {
	const char *name;
	json_t *declaration;
	struct nearest nearest;
	char suggestion[256];
};

const char *after_prefix(const char *name, const char *prefix)
{
	return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

/* Only * is special, unlike with fnmatch(): names hold brackets. */
static bool matches(const char *pattern, const char *name)
{
	const char *star = NULL, *resume = NULL;

	while (*name) {
		if (*pattern == '*') {
			star = ++pattern;
			resume = name;
		} else if (*pattern == *name) {
			pattern++;
			name++;
		} else if (star) {
			pattern = star;
			name = ++resume;
		} else {
			return false;
		}
	}
	return !pattern[strspn(pattern, "*")];
}

static void find_declaration(void *user, const struct probe_metric *metric)
{
	struct search *search = user;

	if (!search->declaration && matches(metric->name, search->name))
		search->declaration = json_pack("{s:s*, s:s*}", "unit", metric->unit, "better",
						better_name(metric->better));
}

static void find_nearest(void *user, const struct probe_metric *metric)
{
	struct search *search = user;

	if (nearest_consider(&search->nearest, metric->name))
		snprintf(search->suggestion, sizeof(search->suggestion), "%s", metric->name);
}

json_t *metric_declaration(const struct probe *probe, const json_t *with, const char *name)
{
	struct search search = { .name = name };

	probe_visit_metrics(probe, with, find_declaration, &search);
	return search.declaration;
}

bool metric_is_measured(const char *name)
{
	return !after_prefix(name, MACHINE_PREFIX) &&
	       !after_prefix(after_prefix(name, CONTROL_PREFIX) ?: name, TRUTH_PREFIX);
}

int metric_name_check(const struct check *check, const char *name, struct lm_error *err)
{
	const char *of_control = after_prefix(name, CONTROL_PREFIX);
	const char *capability = after_prefix(name, MACHINE_PREFIX);
	const json_t *with = of_control ? check->control.with : check->run.with;
	struct search search = { .name = of_control ?: name, .nearest.typed = of_control ?: name };
	json_auto_t *declaration = NULL;

	if (capability && !lm_capability_kind_find(capability))
		return lm_need_validate(capability, err)
			       ?: LM_FAIL(err, -EINVAL, "'%.80s' is not one capability",
					  capability);
	if (of_control && !check->has_control)
		return LM_FAIL(err, -EINVAL, "'%.80s' needs the check to have a 'control'", name);
	if (!metric_is_measured(name))
		return 0;
	declaration = metric_declaration(check->probe, with, search.name);
	if (declaration)
		return 0;
	probe_visit_metrics(check->probe, with, find_nearest, &search);
	find_nearest(&search, &(struct probe_metric){ .name = TRUTH_PREFIX "*" });
	return LM_FAIL(err, -EINVAL, "the probe '%s' has no metric '%.200s'; the nearest is '%s'%s",
		       check->probe->name, search.name, search.suggestion,
		       strchr(name, '-') ? " (to subtract, put spaces around the minus)" : "");
}
