/*
 * Finds the subcommand and runs it. The program never calls setlocale() for numbers or messages,
 * so its output is the same everywhere.
 */
#include "base/command_line.h"
#include "base/memory.h"
#include "cli/command.h"
#include "cli/help.h"
#include "machine/snapshot.h"

#include <signal.h>
#include <string.h>

DEFINE_AUTO(lm_context);

/* How many of @words spell the command's name; 0 when they do not. */
static int words_matched(const struct command *command, char **words)
{
	size_t first = strcspn(command->name, " ");

	if (strlen(words[0]) != first || strncmp(command->name, words[0], first) != 0)
		return 0;
	if (!command->name[first])
		return 1;
	return words[1] && strcmp(command->name + first + 1, words[1]) == 0 ? 2 : 0;
}

static bool asks_for_help(const char *word)
{
	return word && (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0);
}

static int explain_commands(char **words)
{
	AUTOFREE char *group = xasprintf("%s ", words[0]);
	AUTOFREE char *typed = NULL;
	bool is_group = false;

	REGISTRY_FOREACH(command, command)
		is_group |= starts_with(command->name, group);
	if (is_group && (!words[1] || words[1][0] == '-')) {
		print_overview(asks_for_help(words[1]) ? stdout : stderr, group);
		return asks_for_help(words[1]) ? EXIT_FINE : EXIT_BAD_INPUT;
	}
	typed = is_group ? xasprintf("%s%s", group, words[1]) : xstrdup(words[0]);
	return refuse_command(typed);
}

/* Work that is repeated, as for timing, repeats its warnings. */
static void print_library_warning(void *user, const char *message)
{
	static _Thread_local char last[256];

	(void)user;
	if (strcmp(message, last) != 0)
		print_warning("%s", message);
	snprintf(last, sizeof(last), "%s", message);
}

static int dispatch(int count, char **words)
{
	/* The two variables point tests at fixtures; results then say that they measure nothing. */
	LM_OPTIONS(lm_context_options, options, .procfs = getenv("LINESMAN_PROCFS"),
		   .sysfs = getenv("LINESMAN_SYSFS"), .warn = print_library_warning,
		   .opened = snapshot_note_open);
	AUTO(lm_context) *context = NULL;
	const struct command *found = NULL;
	struct lm_error err;
	int longest = 0;

	REGISTRY_FOREACH(command, command) {
		if (words_matched(command, words) > longest) {
			longest = words_matched(command, words);
			found = command;
		}
	}
	if (!found)
		return explain_commands(words);
	if (lm_context_new(&options, &context, &err))
		return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	return command_run(found, context, count - longest, words + longest);
}

/* A write past `ulimit -f` then fails with its cause. Unlike SIG_IGN, exec undoes a handler. */
static void survive(int number)
{
	(void)number;
}

int main(int argc, char **argv)
{
	int status = EXIT_FINE;

	signal(SIGXFSZ, survive);
	json_set_alloc_funcs(xmalloc, free);
	command_line_remember(argv);
	if (argc < 2) {
		print_overview(stderr, "");
		return EXIT_BAD_INPUT;
	}
	if (asks_for_help(argv[1]))
		print_overview(stdout, "");
	else if (strcmp(argv[1], "--version") == 0)
		printf("linesman %s\n", lm_version());
	else
		status = dispatch(argc - 1, argv + 1);
	return finish_output(status);
}
