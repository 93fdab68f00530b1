#include "commands/bench/profiler.h"

#include "base/command_line.h"
#include "base/resources.h"
#include "commands/bench/discretion.h"
#include "commands/bench/placeholders.h"
#include "input/words.h"

#include <errno.h>
#include <string.h>

bool has_goals(const struct profiler *profiler)
{
	return profiler->tool && strcmp(profiler->tool->name, "linesman") == 0;
}

char *split_named(char *text, const char *option, struct lm_error *err)
{
	char *equals = strchr(text, '=');

	if (!equals || equals == text || !equals[1 + strspn(equals + 1, " \t")] ||
	    strcspn(text, "/") < (size_t)(equals - text)) {
		lm_error_set(err, -EINVAL, "%s, with no slash in the name; not '%s'", option, text);
		return NULL;
	}
	*equals = '\0';
	return equals + 1;
}

static int identify(const struct workbench *bench, const struct catalogue *catalogue,
		    struct profiler *profiler, struct lm_error *err)
{
	AUTOFREE char *printed = NULL;
	struct ending ending;

	if (workbench_run(bench, (char *[]){ profiler->program, "--version", NULL }, &ending, err))
		return -ENOENT;
	printed = read_start_of(bench->printed);
	for (size_t i = 0; ending.status == 0 && i < catalogue->tool_count; i++) {
		const struct tool *tool = &catalogue->tools[i];

		if (strncmp(printed, tool->version, strlen(tool->version)) == 0) {
			profiler->tool = tool;
			profiler->version = xstrndup(printed, strcspn(printed, "\n"));
			return 0;
		}
	}
	return LM_FAIL(err, -EINVAL,
		       "'%s --version' is neither perf's nor linesman's; give any other tool as a "
		       "template, such as 'tool -o {out} -- {cmd}'",
		       profiler->program);
}

static int read_template(struct profiler *profiler, const char *text, struct lm_error *err)
{
	struct recipe_run *run = &profiler->template;

	*run = (struct recipe_run){ .variant = "" };
	if (split_words(text, ".", &run->arguments, err))
		return -EINVAL;
	profiler->given = discreet_command(run->arguments);
	if (!words_mention(run->arguments, "{cmd}"))
		return LM_FAIL(err, -EINVAL, "a template needs {cmd}, where the workload goes");
	if (words_mention(run->arguments, "{out}"))
		run->collects = COLLECTS_ANYTHING;
	return 0;
}

static int add_given(const struct workbench *bench, const struct catalogue *catalogue,
		     const char *argument, struct profilers *profilers, struct lm_error *err)
{
	struct profiler *profiler = APPEND(profilers->items, profilers->count);
	const char *value;
	int ret;

	profiler->name = xstrdup(argument);
	value = split_named(profiler->name, "--profiler takes NAME=PATH or NAME=TEMPLATE", err);
	if (!value)
		return -EINVAL;
	if (strcmp(profiler->name, BARE) == 0)
		return LM_FAIL(err, -EINVAL, "--profiler bare: that names the run without one");
	for (const struct profiler *other = profilers->items; other < profiler; other++)
		if (strcmp(other->name, profiler->name) == 0)
			return LM_FAIL(err, -EINVAL, "--profiler %s is given twice", other->name);
	if (strstr(value, "{cmd}") || strstr(value, "{out}")) {
		ret = read_template(profiler, value, err);
	} else {
		profiler->given = discreet_text(value);
		profiler->program = xstrdup(value);
		ret = identify(bench, catalogue, profiler, err);
	}
	if (ret)
		lm_error_prefix(err, "--profiler %s", profiler->name);
	return ret;
}

static void free_profiler(struct profiler *profiler)
{
	free(profiler->name);
	free(profiler->given);
	free(profiler->program);
	free(profiler->version);
	words_free(profiler->template.arguments);
}

static int add_defaults(const struct workbench *bench, const struct catalogue *catalogue,
			struct profilers *profilers, struct lm_error *err)
{
	struct profiler *own = APPEND(profilers->items, profilers->count);

	own->name = xstrdup("linesman");
	own->given = discreet_text(command_line()[0]);
	own->program = program_path();
	if (identify(bench, catalogue, own, err))
		return -EINVAL;
	if (add_given(bench, catalogue, "perf=perf", profilers, err)) {
		print_warning("no working perf is in PATH, so linesman runs without its peer");
		free_profiler(&profilers->items[--profilers->count]);
	}
	return 0;
}

int profilers_find(const struct workbench *bench, const struct catalogue *catalogue,
		   const struct word_list *given, struct profilers *profilers, struct lm_error *err)
{
	for (size_t i = 0; i < given->count; i++)
		if (add_given(bench, catalogue, given->words[i], profilers, err))
			return -EINVAL;
	return given->count ? 0 : add_defaults(bench, catalogue, profilers, err);
}

void profilers_free(struct profilers *profilers)
{
	for (size_t i = 0; i < profilers->count; i++)
		free_profiler(&profilers->items[i]);
	free(profilers->items);
}
