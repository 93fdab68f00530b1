#include "base/memory.h"
#include "cli/help.h"
#include "cli/manual.h"

#include <string.h>

struct settings {
	const char *man;
	bool bash;
};

static int describe(const struct word_list *operands)
{
	AUTOFREE char *name = operands->count > 1
				      ? xasprintf("%s %s", operands->words[0], operands->words[1])
				      : xstrdup(operands->count ? operands->words[0] : "");
	bool starts_a_name = false;

	REGISTRY_FOREACH(command, command) {
		if (strcmp(command->name, name) == 0) {
			print_command_help(stdout, command);
			return EXIT_FINE;
		}
		starts_a_name |= starts_with(command->name, name);
	}
	if (!starts_a_name)
		return refuse_command(name);
	print_overview(stdout, name);
	return EXIT_FINE;
}

static int run(struct lm_context *context, const void *given, const struct word_list *operands)
{
	const struct settings *settings = given;
	struct lm_error err;

	(void)context;
	if (settings->man && write_man_pages(settings->man, &err))
		return FAIL(EXIT_BAD_INPUT, "%s", err.message);
	if (settings->bash)
		print_bash_completion(stdout);
	return settings->man || settings->bash ? EXIT_FINE : describe(operands);
}

static const struct command_option options[] = {
	OPTION(0, "man", "DIR", STRING, man, "write the man pages into DIR"),
	OPTION(0, "bash", NULL, FLAG, bash, "print the bash completion"),
	{ 0 },
};

static const struct command help_command = {
	.name = "help",
	.summary = "describe a command, or write the man pages or the bash completion",
	.usage = "[COMMAND | --man DIR | --bash]",
	.description = "Lists the commands, or describes one as its --help does.",
	.examples = "linesman help c2c report\nsource <(linesman help --bash)",
	.options = options,
	.settings_size = sizeof(struct settings),
	.operands = OPERANDS_MIXED,
	.run = run,
};
REGISTER(command, help_command);
