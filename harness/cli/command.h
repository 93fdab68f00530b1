/*
 * A subcommand is data: its options, its help and the function that runs it. The parser, --help,
 * the man pages and the bash completion are all made from that.
 */
#ifndef LINESMAN_CLI_COMMAND_H
#define LINESMAN_CLI_COMMAND_H

#include "base/diagnostics.h"
#include "base/registry.h"
#include "input/words.h"

#include <linesman/machine.h>

#include <stdio.h>

enum option_kind {
	OPTION_FLAG = 1, /* bool; as in perf, --no-NAME undoes --NAME, and --NAME --no-NAME */
	OPTION_COUNT, /* int: how often it was given */
	OPTION_STRING, /* const char * */
	OPTION_MAYBE_STRING, /* const char *: the next word unless that is an option, else "" */
	OPTION_LIST, /* struct word_list */
	OPTION_QUALIFIER, /* struct qualifiers: it is about the list at .qualifies, as that stands
			   */
	OPTION_INTEGER, /* long, from .minimum to .maximum */
	OPTION_NUMBER, /* double, likewise */
	OPTION_CHOICE, /* int or an enum: the index among the alternatives of "a|b|c" in .value */
};

struct qualifier {
	const char *text;
	size_t after; /* how many words the list had */
};

struct qualifiers {
	struct qualifier *all;
	size_t count;
};

struct command_option {
	char letter; /* 0 for none */
	const char *name; /* NULL for none */
	const char *value; /* what help calls the value: FILE and DIR complete as paths */
	const char *help;
	enum option_kind kind;
	size_t offset; /* of its field in the command's settings */
	size_t qualifies; /* likewise */
	double minimum;
	double maximum;
};

/*
 * One row of a command's options, for a file whose settings are a `struct settings`:
 *   OPTION('r', "repeat", "N", INTEGER, repeat, "run N times", .minimum = 1, .maximum = 100)
 */
#define OPTION(letter_, name_, value_, kind_, field, help_, ...)                                 \
	{                                                                                        \
		.letter = (letter_), .name = (name_), .value = (value_), .kind = OPTION_##kind_, \
		.offset = offsetof(struct settings, field), .help = (help_), __VA_ARGS__         \
	}

/* An option of perf's that the command lacks, and what to tell those who give it. */
struct absent_option {
	char letter; /* 0 for none */
	const char *name;
	const char *advice;
};

enum operands {
	OPERANDS_NONE,
	OPERANDS_MIXED, /* options may follow them */
	OPERANDS_COMMAND, /* the first one ends the options */
};

struct command {
	const char *name; /* one word or two: "check", "c2c report" */
	const char *summary; /* one line, lower case, no full stop */
	const char *usage; /* what follows the name: "[OPTIONS] [-- COMMAND]" */
	const char *description; /* paragraphs, wrapped at 80 columns */
	const char *examples; /* whole command lines, one to a line */
	const struct command_option *options; /* ends with an empty row; NULL for none */
	const struct absent_option *absent; /* likewise */
	/* If set, options go on after a first `--`, but for these, which perf reads otherwise
	 * there. */
	const struct absent_option *absent_after_dashes;
	const void *defaults; /* the settings before any option; NULL for all zero */
	size_t settings_size;
	enum operands operands;
	/* Returns the exit status. */
	int (*run)(struct lm_context *context, const void *settings,
		   const struct word_list *operands);
	/* Optional: what to give in place of @status 2 or 3, even if @words could not be parsed. */
	int (*trouble_status)(char *const *words, int status);
};

/* A command's file ends with REGISTER(command, its_struct). */
DECLARE_REGISTRY(command);

/* Parses the words after the command's name and runs it. Returns the exit status. */
int command_run(const struct command *command, struct lm_context *context, int argc, char **argv);

#endif
