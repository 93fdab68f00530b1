#include "input/words.h"

#include "base/escape.h"
#include "base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <glob.h>
#include <string.h>

#define BLANKS " \t\r\n"
#define NO_SHELL                                                                               \
	"a command runs without a shell, so %s would be plain text; quote it, or write sh -c " \
	"'...'"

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

/* Whether a shell would act on the unquoted character at @at, which follows @before. */
static bool is_operator(const char *at, char before)
{
	/* As between the parameters of a URL. */
	if (*at == '&')
		return !isalnum((unsigned char)before) || !isalnum((unsigned char)at[1]);
	if (*at == '$')
		return isalnum((unsigned char)at[1]) || (at[1] && strchr("({_?$@", at[1]));
	if (*at == '\n')
		return before && at[strspn(at, BLANKS)];
	if (*at == '~')
		return (!before || before == ' ') && at[1] == '/';
	return strchr("|;<>`", *at);
}

static int refuse_shell_syntax(const char *text, bool strict, struct lm_error *err)
{
	char quote = 0, before = 0;

	for (const char *at = text + strspn(text, BLANKS); *at; before = *at++) {
		char shown[] = { '\'', *at, *at == at[1] ? *at : '\'', *at == at[1] ? '\'' : 0, 0 };

		if (*at == quote)
			quote = 0;
		else if (*at == '\\' && at[1] && quote != '\'')
			at++;
		else if (!quote && (*at == '"' || *at == '\''))
			quote = *at;
		else if ((!quote && is_operator(at, before)) ||
			 (strict && quote != '\'' && strchr(quote ? "$`" : "$&()*?", *at)))
			return LM_FAIL(err, -EINVAL, NO_SHELL,
				       *at == '\n' ? "its second line" : shown);
	}
	return 0;
}

/* Whether a shell in @folder would put names of files in place of the word from @start to @end. */
static bool matches_files(const char *folder, const char *start, const char *end)
{
	bool wild = false, matches;
	AUTOFREE char *pattern = NULL;
	glob_t found = { 0 };
	char quote = 0;
	size_t length;
	FILE *out = xmemstream(&pattern, &length);

	if (start[strspn(start, "'\"")] != '/')
		for (const char *at = folder; *at; at++)
			fprintf(out, "%s%c%s", *at == '/' ? "" : "\\", *at, at[1] ? "" : "/");
	for (const char *at = start; at < end; at++) {
		bool escaped = *at == '\\' && quote != '\'' && at + 1 < end;

		if (*at == quote || (!quote && strchr("'\"", *at))) {
			quote = quote ? 0 : *at;
			continue;
		}
		at += escaped;
		if ((quote || escaped) && strchr("*?[\\", *at))
			fputc('\\', out);
		else
			wild |= !!strchr("*?[", *at);
		fputc(*at, out);
	}
	fclose(out);
	/* A lone [ is the name of a program. */
	matches = wild && strpbrk(pattern, "*?]") && glob(pattern, GLOB_NOSORT, NULL, &found) == 0;
	globfree(&found);
	return matches;
}

int split_words(const char *text, const char *folder, char ***words, struct lm_error *err)
{
	AUTOWORDS char **found = xcalloc(1, sizeof(*found));
	AUTOFREE char *word = xmalloc(strlen(text) + 1);
	size_t count = 0;
	int ret = refuse_shell_syntax(text, !folder, err);

	if (ret)
		return ret;
	for (const char *at = text; *(at += strspn(at, BLANKS));) {
		const char *start = at;

		if (starts_with(at, "\\\n")) { /* the line goes on */
			at += 2;
			continue;
		}
		at = take_word(at, word);
		if (!at)
			return LM_FAIL(err, -EINVAL, "a quote is not closed in: %s", text);
		if (folder && strpbrk(word, "*?[") && matches_files(folder, start, at))
			return LM_FAIL(err, -EINVAL, NO_SHELL, word);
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
