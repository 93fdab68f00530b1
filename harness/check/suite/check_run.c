#include "check/suite/check_run.h"

#include "base/diagnostics.h"
#include "base/escape.h"
#include "base/memory.h"
#include "base/resources.h"
#include "input/folder.h"
#include "input/words.h"

#include <errno.h>
#include <float.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#define WEEK_SECONDS (7 * 24 * 3600)

static bool is_program(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && (status.st_mode & 0111);
}

static int refuse_workload(const struct tree *node, const char *name, struct lm_error *err)
{
	AUTOFREE char *folder = workload_path("");
	AUTOWORDS char **workloads = folder_names(folder, "*");
	struct nearest nearest = { .typed = name };

	for (char **workload = workloads; workload && *workload; workload++)
		nearest_consider(&nearest, *workload);
	if (nearest.name)
		tree_error(node, err, "unknown workload '%.80s'; the nearest is '%s'", name,
			   nearest.name);
	else
		tree_error(node, err, "there is no workload in %s; build or install them", folder);
	return -EINVAL;
}

/* The words of a command. A program beside the suite file comes before one on the PATH. */
static int read_command(const struct check *check, const struct tree *node, char ***argv,
			struct lm_error *err)
{
	AUTOFREE char *beside = NULL;
	int ret = tree_words(node, argv, err);

	if (ret || !node)
		return ret;
	if (!(*argv)[0] || !(*argv)[0][0])
		return TREE_FAIL(node, err, "'%s' names no program", node->key);
	beside = xasprintf("%s/%s", check->suite->folder, (*argv)[0]);
	if (!strchr((*argv)[0], '/') && is_program(beside)) {
		free((*argv)[0]);
		(*argv)[0] = TAKE(beside);
	}
	return 0;
}

static int read_workload(const struct tree *node, char ***argv, struct lm_error *err)
{
	AUTOFREE char *path = NULL;
	int ret = tree_words(node, argv, err);
	const char *name = ret ? NULL : (*argv)[0] ?: "";

	if (ret)
		return ret;
	path = workload_path(name);
	if (strchr(name, '/') || !is_program(path))
		return refuse_workload(node, name, err);
	free((*argv)[0]);
	(*argv)[0] = TAKE(path);
	return 0;
}

static int read_program(const struct check *check, const struct layers *layers,
			struct check_run *run, struct lm_error *err)
{
	const struct tree *workload = NULL, *command = NULL, *arguments = NULL;
	const struct tree *place = layers->maps[LAYER_CHECK];
	AUTOWORDS char **words = NULL;
	int ret;

	for (int layer = 0; layer < LAYER_COUNT && !workload && !command; layer++) {
		if (layer > LAYER_CHECK && check->probe->command == COMMAND_REFUSED)
			break;
		workload = tree_get(layers->maps[layer], "workload");
		command = tree_get(layers->maps[layer], "command");
		arguments = arguments ?: tree_get(layers->maps[layer], "args");
	}
	if (workload && command)
		return TREE_FAIL(command, err, "give 'workload' or 'command', not both");
	if (!workload && !command && (arguments || check->probe->command == COMMAND_REQUIRED))
		return TREE_FAIL(place, err, "the check '%s' needs a 'command' or a 'workload'",
				 check->name);
	if (!workload && !command)
		return 0;
	if (check->probe->command == COMMAND_REFUSED)
		return TREE_FAIL(workload ?: command, err, "the probe '%s' runs no command",
				 check->probe->name);
	run->bundled = workload;
	run->launch.directory = workload ? NULL : check->suite->folder;
	ret = workload ? read_workload(workload, &run->launch.argv, err)
		       : read_command(check, command, &run->launch.argv, err);
	if (!ret)
		ret = tree_words(workload ? layers_get(layers, "args") : arguments, &words, err);
	for (size_t i = 0; !ret && words && words[i]; i++)
		words_add(&run->launch.argv, words[i]);
	return ret;
}

/* Adds a mapping of texts to the object @texts. */
static int read_texts(const struct tree *map, json_t *texts, struct lm_error *err)
{
	if (map && map->kind != TREE_MAP)
		return TREE_FAIL(map, err, "'%s' must be a mapping, as in {NAME: VALUE}", map->key);
	TREE_FOREACH(map, item) {
		const char *text = "";
		int ret = tree_text(item, &text, err);

		if (ret)
			return ret;
		json_object_set_new(texts, item->key, json_text(text));
	}
	return 0;
}

static int read_environment(const struct layers *layers, struct check_run *run,
			    struct lm_error *err)
{
	json_auto_t *variables = json_object();
	const char *name;
	json_t *value;

	for (int layer = LAYER_COUNT; layer--;) {
		const struct tree *map = tree_get(layers->maps[layer], "env");
		int ret = read_texts(map, variables, err);

		if (ret)
			return ret;
		TREE_FOREACH(map, item) {
			if (!item->key[0] || strchr(item->key, '=') || map->count > WORD_LIMIT)
				return TREE_FAIL(item, err, "cannot set the variable '%.80s'",
						 item->key);
		}
	}
	json_object_foreach(variables, name, value) {
		AUTOFREE char *setting = xasprintf("%s=%s", name, json_string_value(value));

		words_add(&run->launch.environment, setting);
	}
	return 0;
}

static int read_readiness(const struct check *check, const struct tree *node, struct launch *launch,
			  struct lm_error *err)
{
	static const char *const keys[] = { "output", "file", "command", "seconds", NULL };
	int ret;

	if (!node)
		return 0;
	if (node->kind == TREE_LIST)
		return read_command(check, node, &launch->ready_command, err);
	if (node->kind == TREE_SCALAR)
		ret = tree_text(node, &launch->ready_output, err);
	else
		ret = tree_check_keys(node, keys, err) ?:
		      tree_text(tree_get(node, "output"), &launch->ready_output, err) ?:
		      tree_text(tree_get(node, "file"), &launch->ready_file, err) ?:
		      tree_number(tree_get(node, "seconds"), 0, WEEK_SECONDS, &launch->ready_seconds, err) ?:
		      read_command(check, tree_get(node, "command"), &launch->ready_command, err);
	if (!ret && launch->ready_output && !launch->ready_output[0])
		return TREE_FAIL(node, err, "'ready' needs the text that the server prints");
	return ret;
}

static int read_server(const struct check *check, const struct layers *layers,
		       struct check_run *run, struct lm_error *err)
{
	const struct tree *ready = layers_get(layers, "ready"), *load = layers_get(layers, "load");
	const struct tree *duration = layers_get(layers, "duration");
	const struct tree *any = ready ?: load ?: duration;
	int ret;

	if (!any)
		return 0;
	if (!run->launch.argv)
		return TREE_FAIL(any, err, "'%s' needs a 'command' to apply to", any->key);
	run->server = true;
	ret = read_readiness(check, ready, &run->launch, err);
	if (!ret)
		ret = read_command(check, load, &run->launch.load, err);
	return ret ?: tree_number(duration, 0.001, WEEK_SECONDS, &run->launch.duration, err);
}

static int read_list_option(const struct tree *node, json_t *list, struct lm_error *err)
{
	const char *text = "";
	int ret = 0;

	if (node->kind != TREE_LIST) {
		ret = tree_text(node, &text, err);
		json_array_append_new(list, json_text(text));
		return ret;
	}
	TREE_FOREACH(node, item) {
		ret = ret ?: tree_text(item, &text, err);
		json_array_append_new(list, json_text(text));
	}
	return ret;
}

/* Sets @value even when it fails. */
static int read_option(const struct probe_option *option, const struct tree *node, json_t **value,
		       struct lm_error *err)
{
	bool bounded = option->minimum != 0 || option->maximum != 0, flag = false;
	const char *text = "";
	double number = 0;
	long integer = 0;
	int ret, choice;

	switch (option->kind) {
	case WITH_TEXT:
	case WITH_CHOICE:
		ret = tree_text(node, &text, err);
		*value = json_text(text);
		if (option->former_choice && strcmp(text, option->former_choice) == 0)
			return ret;
		return ret || !option->choices ? ret
					       : tree_choice(node, option->choices, &choice, err);
	case WITH_FLAG:
		ret = tree_flag(node, &flag, err);
		*value = json_boolean(flag);
		return ret;
	case WITH_INTEGER:
		ret = tree_integer(node, bounded ? (long)option->minimum : LONG_MIN,
				   bounded ? (long)option->maximum : LONG_MAX, &integer, err);
		*value = json_integer(integer);
		return ret;
	case WITH_NUMBER:
		ret = tree_number(node, bounded ? option->minimum : -DBL_MAX,
				  bounded ? option->maximum : DBL_MAX, &number, err);
		*value = json_real(number);
		return ret;
	case WITH_LIST:
		return read_list_option(node, *value = json_array(), err);
	case WITH_MAP:
		return read_texts(node, *value = json_object(), err);
	default:
		*value = tree_to_json(node);
		return 0;
	}
}

static int read_option_map(const struct probe *probe, const struct tree *map, json_t *with,
			   struct lm_error *err)
{
	const struct probe_option *option;
	AUTOWORDS char **names = xcalloc(1, sizeof(*names));
	int ret;

	for (option = probe->options; option && option->name; option++)
		words_add(&names, option->name);
	ret = tree_check_keys(map, (const char *const *)names, err);
	for (option = probe->options; !ret && option && option->name; option++) {
		const struct tree *node = tree_get(map, option->name);
		json_t *value = NULL;

		if (!node)
			continue;
		ret = read_option(option, node, &value, err);
		json_object_set_new(with, option->name, value);
	}
	return ret;
}

static int read_options(const struct probe *probe, const struct layers *layers, json_t *with,
			struct lm_error *err)
{
	const struct tree *place = layers_get(layers, "with") ?: layers->maps[LAYER_CHECK];

	for (int layer = LAYER_COUNT; layer--;) {
		const struct tree *map = tree_get(layers->maps[layer], "with");
		const struct tree *owner = layers_get_from(layers, layer, "probe");
		/* The options of a layer are those of its own probe. */
		bool inherits = !owner || strcmp(owner->text ?: "", probe->name) == 0;
		int ret = map && inherits ? read_option_map(probe, map, with, err) : 0;

		if (ret)
			return ret;
	}
	for (const struct probe_option *option = probe->options; option && option->name; option++) {
		if (option->required && !json_object_get(with, option->name))
			return TREE_FAIL(place, err, "the probe '%s' needs '%s' under 'with': %s",
					 probe->name, option->name, option->description);
	}
	return probe->validate && probe->validate(with, err) ? TREE_LOCATE(place, err) : 0;
}

int check_run_read(const struct check *check, const struct layers *layers, struct check_run *run,
		   struct lm_error *err)
{
	int ret;

	run->with = json_object();
	ret = read_program(check, layers, run, err);
	if (!ret)
		ret = read_environment(layers, run, err);
	if (!ret)
		ret = read_server(check, layers, run, err);
	return ret ?: read_options(check->probe, layers, run->with, err);
}

void check_run_release(struct check_run *run)
{
	words_free(run->launch.argv);
	words_free(run->launch.environment);
	words_free(run->launch.ready_command);
	words_free(run->launch.load);
	json_decref(run->with);
}
