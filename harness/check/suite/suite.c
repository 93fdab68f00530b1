#include "check/suite/suite.h"

#include "base/diagnostics.h"
#include "base/memory.h"
#include "check/suite/check_run.h"
#include "check/suite/metric_names.h"
#include "input/words.h"

#include <linesman/capability.h>

#include <errno.h>
#include <libgen.h>
#include <string.h>

#define FORMAT_VERSION 1
#define NAME_LIMIT 200
#define LIST_LIMIT 1000
#define WORKLOAD_TIMEOUT 60
#define COMMAND_TIMEOUT 300
#define DEFAULT_RETRIES 2

DEFINE_AUTO(suite);

#define RUN_KEYS "workload", "args", "command", "with", "env", "ready", "load", "duration"

const char *const suite_keys[] = { "suite", "version", "description", "defaults", "checks", NULL };
/* `defaults` takes all but the first. */
const char *const check_keys[] = { "name",    "description", "causes",	"needs",   "probe",
				   RUN_KEYS,  "evidence",    "timeout", "retries", "each",
				   "control", "given",	     "expect",	NULL };
static const char *const control_keys[] = { RUN_KEYS, NULL };

static int read_name(const struct tree *map, const char *key, const char **name,
		     struct lm_error *err)
{
	const struct tree *node = tree_get(map, key);
	int ret = tree_text(node, name, err);

	if (!node)
		return TREE_FAIL(map, err, "the key '%s' is missing", key);
	if (!ret && (!node->text[0] || strlen(node->text) > NAME_LIMIT))
		return TREE_FAIL(node, err, "'%s' must have 1 to %d bytes", key, NAME_LIMIT);
	return ret;
}

/* Reads the scalar @node. The caller puts its place in front of any message. */
typedef int text_reader(struct check *check, const struct tree *node, struct lm_error *err);

/* Hands @read each text of a list, or the one text that stands for a list. */
static int read_each(struct check *check, const struct tree *node, text_reader *read, size_t *count,
		     struct lm_error *err)
{
	const char *text = "";
	int ret = 0;

	if (!node)
		return 0;
	if (node->kind == TREE_LIST) {
		TREE_FOREACH(node, item)
			ret = ret ?: read_each(check, item, read, count, err);
		return ret;
	}
	ret = tree_text(node, &text, err);
	if (ret || !text[0])
		return ret;
	if (++*count > LIST_LIMIT)
		return TREE_FAIL(node, err, "a list has at most %d items", LIST_LIMIT);
	return read(check, node, err) ? TREE_LOCATE(node, err) : 0;
}

static int read_need(struct check *check, const struct tree *node, struct lm_error *err)
{
	words_add(&check->needs, node->text);
	return lm_need_validate(node->text, err);
}

static int read_cause(struct check *check, const struct tree *node, struct lm_error *err)
{
	(void)err;
	words_add(&check->causes, node->text);
	return 0;
}

static int add_expectation(struct check *check, struct expectation_list *list,
			   const struct tree *node, struct lm_error *err)
{
	struct expectation *expectation;
	const char *name;
	int ret;

	/* YAML joins "a > 1" and a deeper "- b > 0" into one, which parses as a subtraction. */
	if (node->folded && strstr(node->text, " - "))
		return LM_FAIL(err, -EINVAL,
			       "several lines are read as the one expectation '%.200s'; indent a "
			       "list's items alike, or quote it if that is meant",
			       node->text);
	ret = expectation_parse(node->text, &expectation, err);
	if (ret)
		return ret;
	*APPEND(list->items, list->count) = expectation;
	for (size_t i = 0; !ret && (name = expectation_name_at(expectation, i)); i++) {
		ret = metric_name_check(check, name, err);
		if (!ret && list == &check->given && metric_is_measured(name))
			return LM_FAIL(err, -EINVAL,
				       "'given' cannot rest on '%.80s', which is under test; use "
				       "truth.* or machine.*, or move it to 'expect'",
				       name);
	}
	return ret;
}

static int read_given(struct check *check, const struct tree *node, struct lm_error *err)
{
	return add_expectation(check, &check->given, node, err);
}

static int read_expect(struct check *check, const struct tree *node, struct lm_error *err)
{
	return add_expectation(check, &check->expect, node, err);
}

static int read_probe(struct check *check, const struct layers *layers, struct lm_error *err)
{
	const struct tree *node = layers_get(layers, "probe");
	struct nearest nearest = { .typed = "none" };
	int ret = tree_text(node, &nearest.typed, err);

	check->probe = probe_find(nearest.typed);
	if (ret || check->probe)
		return ret;
	REGISTRY_FOREACH(probe, probe)
		nearest_consider(&nearest, probe->name);
	return TREE_FAIL(node ?: layers->maps[LAYER_CHECK], err,
			 "unknown probe '%.80s'; the nearest is '%s'", nearest.typed, nearest.name);
}

static int read_runs(struct check *check, struct layers layers, struct lm_error *err)
{
	const struct tree *control = layers_get(&layers, "control");
	int ret =
		read_probe(check, &layers, err) ?: check_run_read(check, &layers, &check->run, err);

	if (ret || !control)
		return ret;
	check->has_control = true;
	layers.maps[LAYER_CONTROL] = control;
	return tree_check_keys(control, control_keys, err)
		       ?: check_run_read(check, &layers, &check->control, err);
}

static int read_settings(struct check *check, const struct layers *layers, struct lm_error *err)
{
	const struct tree *timeout = layers_get(layers, "timeout");
	const struct launch *launch = &check->run.launch, *control = &check->control.launch;
	double least = MAX(launch->duration + launch->ready_seconds,
			   control->duration + control->ready_seconds);
	int evidence = -1, each = -1; /* indices among the choices, or -1 for none */
	int ret = tree_text(layers_get(layers, "description"), &check->description, err);

	check->timeout = least + (launch->directory || control->directory ? COMMAND_TIMEOUT
									  : WORKLOAD_TIMEOUT);
	check->retries = DEFAULT_RETRIES;
	if (!ret)
		ret = tree_choice(layers_get(layers, "evidence"), "hardware|kernel|inferred|timing",
				  &evidence, err);
	if (!ret)
		ret = tree_choice(layers_get(layers, "each"), "core-type", &each, err);
	if (!ret)
		ret = tree_integer(layers_get(layers, "retries"), 0, 20, &check->retries, err);
	if (!ret)
		ret = tree_number(timeout, 0.001, 1e6, &check->timeout, err);
	if (!ret && timeout && !launch->load && check->timeout <= least)
		return TREE_FAIL(timeout, err, "'timeout' must be more than the %g s of the run",
				 least);
	check->evidence = evidence < 0 ? EVIDENCE_UNSTATED : EVIDENCE_HARDWARE + evidence;
	check->each_core_type = each == 0;
	return ret;
}

/* The lists of `defaults` are added to the check's own: its needs first, and the rest last. */
static int read_lists(struct check *check, const struct tree *node, const struct tree *defaults,
		      struct lm_error *err)
{
	const struct {
		const struct tree *list;
		text_reader *read;
	} lists[] = {
		{ tree_get(defaults, "needs"), read_need },
		{ tree_get(node, "needs"), read_need },
		{ tree_get(node, "causes"), read_cause },
		{ tree_get(defaults, "causes"), read_cause },
		{ tree_get(node, "given"), read_given },
		{ tree_get(defaults, "given"), read_given },
		{ tree_get(node, "expect"), read_expect },
		{ tree_get(defaults, "expect"), read_expect },
	};
	int ret = 0;

	for (size_t i = 0; !ret && i < ARRAY_SIZE(lists); i++) {
		size_t count = 0;

		ret = read_each(check, lists[i].list, lists[i].read, &count, err);
	}
	if (!ret && !check->expect.count)
		return TREE_FAIL(node, err,
				 "the check '%s' has no 'expect', so it could never fail",
				 check->name);
	return ret;
}

static int read_check(struct check *check, const struct tree *node, const struct tree *defaults,
		      struct lm_error *err)
{
	const struct layers layers = { { [LAYER_CHECK] = node, [LAYER_DEFAULTS] = defaults } };
	int ret = tree_check_keys(node, check_keys, err);

	check->description = "";
	if (!ret)
		ret = read_name(node, "name", &check->name, err);
	if (!ret)
		ret = read_runs(check, layers, err);
	if (!ret)
		ret = read_settings(check, &layers, err);
	return ret ?: read_lists(check, node, defaults, err);
}

static int read_checks(struct suite *suite, struct lm_error *err)
{
	const struct tree *defaults = tree_get(suite->tree, "defaults");
	const struct tree *checks = tree_get(suite->tree, "checks");
	json_auto_t *lines = json_object();
	int ret = defaults ? tree_check_keys(defaults, check_keys + 1, err) : 0;

	if (ret)
		return ret;
	if (!checks || checks->kind != TREE_LIST || !checks->count)
		return TREE_FAIL(checks ?: suite->tree, err,
				 "'checks' must be a list of at least one check");
	TREE_FOREACH(checks, node) {
		struct check *check = APPEND(suite->checks, suite->check_count);

		check->suite = suite;
		ret = read_check(check, node, defaults, err);
		if (ret)
			return ret;
		if (json_object_get(lines, check->name))
			return TREE_FAIL(node, err, "line %lld already has a check named '%s'",
					 json_integer_value(json_object_get(lines, check->name)),
					 check->name);
		json_object_set_new(lines, check->name, json_integer(node->line));
	}
	return 0;
}

int suite_from_tree(struct tree *tree, struct suite **suite, struct lm_error *err)
{
	AUTO(suite) *read = xmalloc(sizeof(*read));
	const struct tree *stated = tree_get(tree, "version");
	AUTOFREE char *copy = xstrdup(tree->path);
	const char *folder = dirname(copy);
	long version = FORMAT_VERSION;
	int ret;

	*read = (struct suite){ .description = "", .path = tree->path, .tree = tree };
	read->folder = realpath(folder, NULL) ?: xstrdup(folder);
	/* First, since a later version may have keys that we do not know. */
	ret = tree_integer(stated, 1, 1000000, &version, err);
	if (version > FORMAT_VERSION)
		return TREE_FAIL(stated, err,
				 "the suite is of version %ld and this linesman reads version %d; "
				 "use a newer release",
				 version, FORMAT_VERSION);
	if (!ret)
		ret = tree_check_keys(tree, suite_keys, err);
	if (!ret)
		ret = read_name(tree, "suite", &read->name, err);
	if (!ret)
		ret = tree_text(tree_get(tree, "description"), &read->description, err);
	if (!ret)
		ret = read_checks(read, err);
	if (!ret)
		*suite = TAKE(read);
	return ret;
}

int suite_load(const char *path, struct suite **suite, struct lm_error *err)
{
	struct tree *tree;

	return tree_load(path, &tree, err) ?: suite_from_tree(tree, suite, err);
}

static void release_expectations(struct expectation_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		expectation_free(list->items[i]);
	free(list->items);
}

void suite_free(struct suite *suite)
{
	if (!suite)
		return;
	for (size_t i = 0; i < suite->check_count; i++) {
		struct check *check = &suite->checks[i];

		words_free(check->causes);
		words_free(check->needs);
		check_run_release(&check->run);
		check_run_release(&check->control);
		release_expectations(&check->given);
		release_expectations(&check->expect);
	}
	free(suite->checks);
	free(suite->folder);
	tree_free(suite->tree);
	free(suite);
}
