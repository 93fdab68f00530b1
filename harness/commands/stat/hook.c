#include "commands/stat/hook.h"

#include "base/diagnostics.h"
#include "input/words.h"
#include "recorder/foreground.h"

int stat_hook_parse(struct stat_hook *hook, const char *option, const char *text)
{
	struct lm_error err;

	hook->option = option;
	if (!text)
		return EXIT_FINE;
	/* perf hands these to a shell, and each run may make new files. */
	if (split_words(text, NULL, &hook->words, &err))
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
