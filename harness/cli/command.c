/* Parses a command's options into its settings. */
#include "cli/command.h"

#include "base/memory.h"
#include "cli/help.h"

#include <getopt.h>
#include <string.h>

/* getopt_long() returns this plus the row's index for a long option. */
#define FIRST_LONG_KEY 0x100
#define HELP_KEY 'h'

static size_t count_options(const struct command *command)
{
	size_t count = 0;

	while (command->options && command->options[count].kind)
		count++;
	return count;
}

static int find_choice(const char *choices, const char *word)
{
	for (int index = 0;; index++) {
		size_t length = strcspn(choices, "|");

		if (length == strlen(word) && strncmp(choices, word, length) == 0)
			return index;
		if (!choices[length])
			return -1;
		choices += length + 1;
	}
}

static int refuse_value(const struct command_option *option, const char *word)
{
	AUTOFREE char *name =
		option->name ? xasprintf("--%s", option->name) : xasprintf("-%c", option->letter);

	if (option->kind == OPTION_CHOICE)
		return FAIL(EXIT_BAD_INPUT, "%s takes one of %s, not '%s'", name, option->value,
			    word);
	return FAIL(EXIT_BAD_INPUT, "%s takes a %s from %.15g to %.15g, not '%s'", name,
		    option->kind == OPTION_INTEGER ? "whole number" : "number", option->minimum,
		    option->maximum, word);
}

static int store_number(const struct command_option *option, void *field, const char *word)
{
	bool whole = option->kind == OPTION_INTEGER;
	char *end;
	double number = whole ? (double)strtol(word, &end, 10) : strtod(word, &end);

	if (end == word || *end || !(number >= option->minimum && number <= option->maximum))
		return refuse_value(option, word);
	if (whole)
		*(long *)field = strtol(word, NULL, 10);
	else
		*(double *)field = number;
	return 0;
}

static int store(const struct command_option *option, char *settings, int argc, char **argv)
{
	const struct word_list *qualified = (void *)(settings + option->qualifies);
	void *field = settings + option->offset;
	struct qualifiers *qualifiers = field;
	struct word_list *list = field;

	switch (option->kind) {
	case OPTION_FLAG:
		*(bool *)field = true;
		break;
	case OPTION_COUNT:
		++*(int *)field;
		break;
	case OPTION_MAYBE_STRING:
		if (!optarg && optind < argc && argv[optind][0] != '-')
			optarg = argv[optind++];
		__attribute__((fallthrough));
	case OPTION_STRING:
		*(const char **)field = optarg ?: "";
		break;
	case OPTION_LIST:
		*APPEND(list->words, list->count) = optarg;
		break;
	case OPTION_QUALIFIER:
		*APPEND(qualifiers->all, qualifiers->count) =
			(struct qualifier){ optarg, qualified->count };
		break;
	case OPTION_INTEGER:
	case OPTION_NUMBER:
		return store_number(option, field, optarg);
	case OPTION_CHOICE:
		*(int *)field = find_choice(option->value, optarg);
		return *(int *)field < 0 ? refuse_value(option, optarg) : 0;
	}
	return 0;
}

/* By @letter, or by @name if that is 0. */
static const struct absent_option *find_absent(const struct absent_option *table, int letter,
					       const char *name)
{
	for (const struct absent_option *option = table; option && option->name; option++)
		if (letter ? option->letter == letter : strcmp(option->name, name) == 0)
			return option;
	return NULL;
}

static int refuse_option(const struct command *command, int key, const char *word)
{
	AUTOFREE char *typed = xstrndup(word, strcspn(word, "="));
	struct nearest nearest = { .typed = typed + strspn(typed, "-") };
	const struct absent_option *absent = find_absent(command->absent, optopt, nearest.typed);

	if (key == ':')
		return FAIL(EXIT_BAD_INPUT, "%s needs a value; see 'linesman %s --help'", word,
			    command->name);
	if (optopt >= FIRST_LONG_KEY)
		return FAIL(EXIT_BAD_INPUT, "%s takes no value", typed);
	if (absent && optopt)
		return FAIL(EXIT_BAD_INPUT, "%s lacks perf's -%c: %s", command->name, optopt,
			    absent->advice);
	if (absent)
		return FAIL(EXIT_BAD_INPUT, "%s lacks perf's %s: %s", command->name, typed,
			    absent->advice);
	if (optopt)
		return FAIL(EXIT_BAD_INPUT, "%s has no option -%c; see 'linesman %s --help'",
			    command->name, optopt, command->name);
	nearest_consider(&nearest, "help");
	for (size_t i = 0; i < count_options(command); i++)
		if (command->options[i].name)
			nearest_consider(&nearest, command->options[i].name);
	return FAIL(EXIT_BAD_INPUT, "%s has no option %s; the nearest is --%s", command->name,
		    typed, nearest.name);
}

static void describe_for_getopt(const struct command *command, char *letters, struct option *names)
{
	letters = stpcpy(letters, command->operands == OPERANDS_COMMAND ? "+:h" : ":h");
	*names++ = (struct option){ "help", no_argument, NULL, HELP_KEY };
	for (size_t i = 0; i < count_options(command); i++) {
		const struct command_option *option = &command->options[i];
		int colons = option->kind == OPTION_MAYBE_STRING
				     ? optional_argument
				     : option->kind != OPTION_FLAG && option->kind != OPTION_COUNT;

		if (option->letter)
			letters += sprintf(letters, "%c%.*s", option->letter, colons, "::");
		if (option->name)
			*names++ = (struct option){ option->name, colons, NULL,
						    FIRST_LONG_KEY + (int)i };
	}
}

static const struct command_option *option_of_key(const struct command *command, int key)
{
	for (size_t i = 0; i < count_options(command); i++)
		if (key == command->options[i].letter || key == FIRST_LONG_KEY + (int)i)
			return &command->options[i];
	return NULL;
}

/* Clears the flag that @word is the opposite of, if there is one. */
static bool undo_flag(const struct command *command, char *settings, const char *word)
{
	AUTOFREE char *opposite = starts_with(word, "--no-")
					  ? xstrdup(word + strlen("--no-"))
					  : xasprintf("no-%s", word + strlen("--"));

	for (size_t i = 0; i < count_options(command); i++) {
		const struct command_option *option = &command->options[i];

		if (option->kind == OPTION_FLAG && strcmp(option->name ?: "", opposite) == 0 &&
		    *opposite) {
			*(bool *)(settings + option->offset) = false;
			return true;
		}
	}
	return false;
}

/* Whether getopt_long() has stopped at a `--` that an option follows. */
static bool has_stopped_before_option(char **argv)
{
	return argv[optind] && argv[optind][0] == '-' && argv[optind][1];
}

static int parse_and_run(const struct command *command, struct lm_context *context, char *settings,
			 int argc, char **argv)
{
	AUTOFREE char *letters = xcalloc(count_options(command) + 2, 3);
	AUTOFREE struct option *names = xcalloc(count_options(command) + 2, sizeof(*names));
	const struct absent_option *misread = NULL;
	struct word_list operands;

	describe_for_getopt(command, letters, names);
	optind = 0;
	for (;;) {
		int key = getopt_long(argc, argv, letters, names, NULL);
		const struct command_option *option = option_of_key(command, key);
		const struct absent_option *other = find_absent(misread, key, "");

		if (key == -1) {
			if (misread || !command->absent_after_dashes ||
			    !has_stopped_before_option(argv))
				break;
			misread = command->absent_after_dashes;
			argc -= optind - 1;
			argv += optind - 1;
			optind = 0;
			continue;
		}
		if (other)
			return FAIL(EXIT_BAD_INPUT,
				    "after --, -%c is perf's --%s, which %s lacks: %s", key,
				    other->name, command->name, other->advice);
		if (key == HELP_KEY) {
			print_command_help(stdout, command);
			return EXIT_FINE;
		}
		if (!option && key == '?' && !optopt &&
		    undo_flag(command, settings, argv[optind - 1]))
			continue;
		if (!option)
			return refuse_option(command, key, argv[optind - 1]);
		if (store(option, settings, argc, argv))
			return EXIT_BAD_INPUT;
	}
	operands = (struct word_list){ argv + optind, (size_t)(argc - optind) };
	if (operands.count && command->operands == OPERANDS_NONE)
		return FAIL(EXIT_BAD_INPUT,
			    "%s takes only options, not '%s'; see 'linesman %s --help'",
			    command->name, operands.words[0], command->name);
	return command->run(context, settings, &operands);
}

int command_run(const struct command *command, struct lm_context *context, int argc, char **argv)
{
	AUTOFREE char *settings = xcalloc(1, command->settings_size);
	/* getopt_long() reorders its words, and expects a program name in front of them. */
	AUTOFREE char **words = xcalloc(argc + 2, sizeof(*words));
	int status;

	words[0] = "linesman";
	memcpy(words + 1, argv, argc * sizeof(*argv));
	if (command->defaults)
		memcpy(settings, command->defaults, command->settings_size);
	status = finish_output(parse_and_run(command, context, settings, argc + 1, words));
	if (command->trouble_status && (status == EXIT_BAD_INPUT || status == EXIT_NOT_MEASURED))
		status = command->trouble_status(words, status);
	for (size_t i = 0; i < count_options(command); i++) {
		void *field = settings + command->options[i].offset;

		if (command->options[i].kind == OPTION_LIST)
			free(TAKE(((struct word_list *)field)->words));
		if (command->options[i].kind == OPTION_QUALIFIER)
			free(TAKE(((struct qualifiers *)field)->all));
	}
	return status;
}
