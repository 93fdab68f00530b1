/* Fills in {cmd}, {out}, {workloads} and {scratch} in the words of a command. */
#ifndef LINESMAN_COMMANDS_BENCH_PLACEHOLDERS_H
#define LINESMAN_COMMANDS_BENCH_PLACEHOLDERS_H

#include <stdbool.h>

struct placeholders {
	/* {cmd} as a word becomes these words, and within a word their quoted text. */
	char *const *command;
	const char *out;
	const char *workloads; /* folders end with a slash, or are "" */
	const char *scratch;
};

/* Adds the filled words of @pattern to @words. What is filled in is not looked at again. */
void fill_words(char ***words, char *const *pattern, const struct placeholders *values);

/* Whether any of @words has @placeholder in it. */
bool words_mention(char *const *words, const char *placeholder);

/* One line that any POSIX shell, or hyperfine, splits into these words. Free it with free(). */
char *quote_portably(char *const *words);

#endif
