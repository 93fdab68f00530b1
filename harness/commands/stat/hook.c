#include "commands/stat/hook.h"

#include "base/diagnostics.h"
#include "input/words.h"
#include "recorder/foreground.h"

#include <string.h>

/* The first character that a shell would act on, or 0. perf hands these commands to one. */
static char first_shell_syntax(const char *text)
{
	char quote = 0;

	for (const char *at = text; *at; at++) {
		if (*at == quote)
			quote = 0;
		else if (quote == '\'')
			continue;
		else if (*at == '\\' && at[1])
			at++;
		else if (strchr(quote ? "$`" : "$`;&|<>()*?\n", *at) ||
			 (!quote && *at == '~' && (at == text || at[-1] == ' ')))
			return *at;
		else if (!quote && strchr("'\"", *at))
			quote = *at;
	}
	return 0;
}

int stat_hook_parse(struct stat_hook *hook, const char *option, const char *text)
{
	struct lm_error err;

	hook->option = option;
	if (!text)
		return EXIT_FINE;
	if (first_shell_syntax(text))
		return FAIL(
			EXIT_BAD_INPUT,
			"%s runs its command without a shell, so '%c' would be plain text; quote "
			"it, or write %s \"sh -c '...'\"",
			option, first_shell_syntax(text), option);
	if (split_words(text, &hook->words, &err))
		return FAIL(EXIT_BAD_INPUT, "%s: %s", option, err.message);
	if (!hook->words[0])
		return FAIL(EXIT_BAD_INPUT, "%s needs a command", option);
	return EXIT_FINE;
}

int stat_hook_run(const struct stat_hook *hook, const struct lm_context *context,
		  bool stdout_is_ours, bool *interrupted)
{
	const struct foreground_request request = { .command = hook->words,
						    .unmeasured = true,
						    .stdout_is_ours = stdout_is_ours };
	FOREGROUND(foreground);
	int status;

	if (!hook->words)
		return EXIT_FINE;
	status = foreground_open(&foreground, context, &request) ?: foreground_start(&foreground);
	if (status)
		return status;
	while (foreground_wait(&foreground, -1, -1))
		continue;
	status = foreground_conclude(&foreground);
	*interrupted |= foreground.interruption != 0;
	if (status && !foreground.interruption)
		return FAIL(status, "%s: %s ended with status %d, so there are no more runs",
			    hook->option, hook->words[0], status);
	return EXIT_FINE;
}

void stat_hook_release(struct stat_hook *hook)
{
	words_free(hook->words);
}
