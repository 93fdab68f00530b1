#include "commands/bench/placeholders.h"

#include "base/memory.h"
#include "input/words.h"

#include <string.h>

/* words_quote() is for people: it writes $'...', which neither dash nor hyperfine reads. */
char *quote_portably(char *const *words)
{
	size_t length;
	char *line;
	FILE *out = xmemstream(&line, &length);

	for (size_t i = 0; words && words[i]; i++) {
		fputs(i ? " '" : "'", out);
		for (const char *at = words[i]; *at; at++)
			if (*at == '\'')
				fputs("'\\''", out);
			else
				fputc(*at, out);
		fputc('\'', out);
	}
	fclose(out);
	return line;
}

static char *fill_word(const char *word, const struct placeholders *values)
{
	AUTOFREE char *command = quote_portably(values->command);
	const char *const table[][2] = {
		{ "{cmd}", command },
		{ "{out}", values->out },
		{ "{workloads}/", values->workloads },
		{ "{scratch}/", values->scratch },
	};
	size_t length;
	char *filled;
	FILE *out = xmemstream(&filled, &length);

	while (*word) {
		size_t i = 0;

		while (i < ARRAY_SIZE(table) && !starts_with(word, table[i][0]))
			i++;
		if (i == ARRAY_SIZE(table)) {
			fputc(*word++, out);
		} else {
			fputs(table[i][1], out);
			word += strlen(table[i][0]);
		}
	}
	fclose(out);
	return filled;
}

void fill_words(char ***words, char *const *pattern, const struct placeholders *values)
{
	for (; pattern && *pattern; pattern++) {
		AUTOFREE char *filled = fill_word(*pattern, values);

		if (strcmp(*pattern, "{cmd}") != 0)
			words_add(words, filled);
		else
			for (size_t i = 0; i < words_count(values->command); i++)
				words_add(words, values->command[i]);
	}
}

bool words_mention(char *const *words, const char *placeholder)
{
	for (; *words; words++)
		if (strstr(*words, placeholder))
			return true;
	return false;
}
