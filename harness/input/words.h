/* Command lines as arrays of words that end with NULL. No shell ever sees them. */
#ifndef LINESMAN_INPUT_WORDS_H
#define LINESMAN_INPUT_WORDS_H

#include <linesman/base.h>

#define WORD_LIMIT 4096

/* The values of an option that may be repeated, or a command's operands. */
struct word_list {
	char **words; /* operands end with NULL, ready for execvp() */
	size_t count;
};

/*
 * Splits at blanks. Quotes and backslashes group as in a shell. Refuses what only a shell could do:
 * unquoted operators, redirections, variables, further lines, and patterns that match files from
 * @folder. Without a folder it refuses every pattern, and variables within double quotes too.
 */
int split_words(const char *text, const char *folder, char ***words, struct lm_error *err);

/* Adds a copy of @word to an array that may be NULL. */
void words_add(char ***words, const char *word);

size_t words_count(char *const *words);

/* One line that a shell reads back as these words. Free it with free(). */
char *words_quote(char *const *words);

void words_free(char **words);

static inline void words_auto(char ***words)
{
	words_free(*words);
}
#define AUTOWORDS __attribute__((cleanup(words_auto)))

#endif
