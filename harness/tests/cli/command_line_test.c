#include "base/memory.h"
#include "cli/help.h"
#include "support/run.h"
#include "support/scratch.h"

#include <criterion/criterion.h>

struct settings {
	bool flag;
	int verbosity;
	const char *graph;
	struct word_list names;
	long count;
	double seconds;
	int source;
};

static struct settings parsed;
static const char *first_operand;

static int remember(struct lm_context *context, const void *settings,
		    const struct word_list *operands)
{
	(void)context;
	parsed = *(const struct settings *)settings;
	first_operand = operands->words[0];
	return EXIT_FINE;
}

static int parse(const char *line)
{
	static const struct command_option options[] = {
		OPTION('f', "flag", NULL, FLAG, flag, ""),
		OPTION('v', NULL, NULL, COUNT, verbosity, ""),
		OPTION('g', "graph", "KIND", MAYBE_STRING, graph, ""),
		OPTION('e', "name", "NAME", LIST, names, ""),
		OPTION('n', "count", "N", INTEGER, count, "", .minimum = 1, .maximum = 9),
		OPTION(0, "seconds", "S", NUMBER, seconds, "", .minimum = 0, .maximum = 9),
		OPTION(0, "source", "auto|timer", CHOICE, source, ""),
		{ 0 },
	};
	static const struct command command = { .name = "try",
						.options = options,
						.run = remember,
						.settings_size = sizeof(struct settings),
						.operands = OPERANDS_COMMAND };
	char *words[32], *rest = text_of("%s", line);
	int count = 0;

	while (rest)
		words[count++] = strsep(&rest, " ");
	return command_run(&command, NULL, count, words);
}

Test(command_line, each_kind_of_option_reaches_its_field)
{
	cr_assert_eq(parse("-fvv -g -e a --name=b -n3 --seconds 0.5 --source timer ls -v"), 0);
	cr_assert(parsed.flag && parsed.verbosity == 2 && parsed.names.count == 2);
	cr_assert(parsed.count == 3 && parsed.seconds == 0.5 && parsed.source == 1);
	cr_assert(strcmp(parsed.graph, "") == 0 && strcmp(first_operand, "ls") == 0);
	cr_assert(parse("-g flat") == 0 && strcmp(parsed.graph, "flat") == 0);
}

Test(command_line, a_bad_value_is_bad_usage)
{
	const char *lines[] = { "-n 0",		 "-n 1.5",	  "-n",	      "--seconds nan",
				"--seconds 0,5", "--source time", "--flag=1", "-x" };

	cr_assert(freopen("/dev/null", "w", stderr));
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		cr_assert_eq(parse(lines[i]), EXIT_BAD_INPUT, "%s", lines[i]);
}

Test(command_line, a_mistyped_word_gets_the_nearest_one)
{
	struct run command = LINESMAN("hlep"), option = LINESMAN("help", "--bahs");

	cr_assert(command.status == 2 && option.status == 2 && LINESMAN("c2c").status == 2);
	assert_contains(command.err, "the nearest is 'help'");
	assert_contains(option.err, "the nearest is --bash");
	assert_contains(LINESMAN("c2c", "reprot").err, "the nearest is 'c2c report'");
	assert_contains(LINESMAN("help", "dmup").err, "the nearest is 'dump'");
}

Test(command_line, every_command_has_help_with_an_example_and_a_man_page)
{
	const char *overview = LINESMAN("--help").out;

	cr_assert_eq(LINESMAN("help", "--man", "man").status, 0);
	REGISTRY_FOREACH(command, command) {
		char *second = text_of("%s", command->name), *first = strsep(&second, " ");
		struct run help =
			second ? LINESMAN(first, second, "--help") : LINESMAN(first, "-h");
		const char *examples = strstr(help.out, "Examples:\n");

		cr_assert(help.status == 0 && examples && strstr(examples, command->name), "%s",
			  first);
		assert_contains(overview, command->summary);
		assert_contains(read_file(scratch_path("man/linesman-%s%s%s.1", first,
						       second ? "-" : "", second ?: ""),
					  NULL),
				".SH EXAMPLES");
	}
}

static const char *completions(const char *words)
{
	static const char script[] =
		"source <(\"$0\" help --bash); read -ra COMP_WORDS <<<\"$1\";"
		"COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _linesman; echo \"${COMPREPLY[*]}\"";

	return RUN("bash", "-c", script, build_path("linesman"), words).out;
}

Test(command_line, bash_completes_commands_options_and_choices)
{
	cr_assert_str_eq(completions("linesman c2"), "c2c\n");
	cr_assert_str_eq(completions("linesman c2c re"), "record report\n");
	cr_assert_str_eq(completions("linesman c2c record --sou"), "--source\n");
	cr_assert_str_eq(completions("linesman c2c record --source t"), "timer\n");
}

Test(command_line, output_that_cannot_be_written_is_an_error)
{
	struct run run = RUN("sh", "-c", "\"$0\" --version >/dev/full", build_path("linesman"));

	assert_status(run, EXIT_NOT_MEASURED);
	assert_contains(run.err, "No space left");
}
