#include "input/words.h"

#include "base/escape.h"
#include "base/memory.h"

#include <errno.h>
#include <string.h>

#define BLANKS " \t\r\n"

/* Copies the word at @text to @word. Returns where it ends, or NULL inside an open quote. */
static const char *take_word(const char *text, char *word)
{
	char quote = 0;

	for (; *text && (quote || !strchr(BLANKS, *text)); text++) {
		if (*text == quote)
			quote = 0;
		else if (!quote && (*text == '"' || *text == '\''))
			quote = *text;
		else if (*text == '\\' && text[1] &&
			 (!quote || (quote == '"' && strchr("\"\\$`", text[1]))))
			*word++ = *++text;
		else
			*word++ = *text;
	}
	*word = '\0';
	return quote ? NULL : text;
}

int split_words(const char *text, char ***words, struct lm_error *err)
{
	AUTOWORDS char **found = xcalloc(1, sizeof(*found));
	AUTOFREE char *word = xmalloc(strlen(text) + 1);
	size_t count = 0;

	for (const char *at = text; *(at += strspn(at, BLANKS));) {
		at = take_word(at, word);
		if (!at)
			return LM_FAIL(err, -EINVAL, "a quote is not closed in: %s", text);
		if (count == WORD_LIMIT)
			return LM_FAIL(err, -E2BIG, "a command has at most %d words", WORD_LIMIT);
		words_add(&found, word);
		count++;
	}
	*words = TAKE(found);
	return 0;
}

void words_add(char ***words, const char *word)
{
	size_t count = words_count(*words);
	char **longer = xcalloc(count + 2, sizeof(*longer));

	if (count)
		memcpy(longer, *words, count * sizeof(*longer));
	longer[count] = xstrdup(word);
	free(*words);
	*words = longer;
}

size_t words_count(char *const *words)
{
	size_t count = 0;

	while (words && words[count])
		count++;
	return count;
}

char *words_quote(char *const *words)
{
	size_t length;
	char *line;
	FILE *out = xmemstream(&line, &length);

	for (size_t i = 0; words && words[i]; i++) {
		if (i)
			fputc(' ', out);
		put_shell_word(out, words[i]);
	}
	fclose(out);
	return line;
}

void words_free(char **words)
{
	for (size_t i = 0; words && words[i]; i++)
		free(words[i]);
	free(words);
}
