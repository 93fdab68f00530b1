#include "check/suite/metric_names.h"

#include "base/escape.h"
#include "base/memory.h"
#include "input/json_fields.h"
#include "nearest.h"
#include "output/json_tables.h"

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
	return starts_with(name, prefix) ? name + strlen(prefix) : NULL;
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

	/* In the key `metrics`, the name may be a pattern too. */
	if (!search->declaration &&
	    (matches(metric->name, search->name) || matches(search->name, metric->name)))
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

static int read_declaration(const struct tree *node, json_t *declaration, struct lm_error *err)
{
	static const char *const keys[] = { "unit", "better", NULL };
	int ret = tree_check_keys(node, keys, err), choice;

	if (!ret)
		ret = tree_choice(tree_get(node, "better"), "lower|higher|neither", &choice, err);
	TREE_FOREACH(node, item) {
		const char *text = "";

		ret = ret ?: tree_text(item, &text, err);
		if (!ret && !json_object_get(declaration, item->key))
			json_object_set_new(declaration, item->key, json_text(text));
	}
	return ret;
}

static void note_if_stray(const struct check *check, const struct tree *node, json_t *strays)
{
	AUTOFREE char *place = xasprintf("%u %s", node->key_line, node->key);
	struct lm_error err;

	if (matches(node->key, TRUTH_PREFIX) || metric_name_check(check, node->key, &err) == 0) {
		json_object_set_new(strays, place, json_null());
	} else if (!json_object_get(strays, place)) {
		lm_error_prefix(&err, "%s:%u", node->path, node->key_line);
		json_object_set_new(strays, place, json_text(err.message));
	}
}

int metrics_declare(struct check *check, const struct layers *layers, json_t *strays,
		    struct lm_error *err)
{
	check->metrics = json_object();
	for (int layer = 0; layer < LAYER_COUNT; layer++) {
		const struct tree *map = tree_get(layers->maps[layer], "metrics");

		if (map && map->kind != TREE_MAP)
			return TREE_FAIL(map, err,
					 "'metrics' must be a mapping, as in {truth.latency: "
					 "{unit: ns, better: lower}}");
		TREE_FOREACH(map, item) {
			int ret = read_declaration(
				item, table_find_or_add(check->metrics, item->key, json_object()),
				err);

			if (ret)
				return ret;
			note_if_stray(check, item, strays);
		}
	}
	return 0;
}

int metrics_refuse_strays(json_t *strays, struct lm_error *err)
{
	const char *place;
	json_t *message;

	json_object_foreach(strays, place, message) {
		if (json_is_string(message))
			return LM_FAIL(err, -EINVAL, "%s", json_string_value(message));
	}
	return 0;
}

/* Fills the gaps in @information from the declarations for @name: its own, then any pattern's. */
static void add_declared(json_t *information, const struct check *check, const char *name)
{
	const char *pattern;
	json_t *declared;

	json_object_update_missing(information, json_object_get(check->metrics, name));
	json_object_foreach(check->metrics, pattern, declared) {
		if (matches(pattern, name))
			json_object_update_missing(information, declared);
	}
}

json_t *metric_information(const struct check *check, const char *name)
{
	const char *of_control = after_prefix(name, CONTROL_PREFIX);
	json_t *information = json_object();
	json_auto_t *of_probe = NULL;

	/* Unless the suite says so of that very name, a control that moves is no better or worse.
	 */
	if (of_control) {
		json_object_update(information, json_object_get(check->metrics, name));
		table_find_or_add(information, "better", json_string("neither"));
	}
	add_declared(information, check, of_control ?: name);
	if (metric_is_measured(name))
		of_probe = metric_declaration(check->probe,
					      of_control ? check->control.with : check->run.with,
					      of_control ?: name);
	json_object_update_missing(information, of_probe);
	if (string_is(information, "better", "neither"))
		json_object_del(information, "better");
	return information;
}
