/* Any text as each of the small languages of options and of suites' values. */
#include "base/memory.h"
#include "commands/c2c_report/call_graph.h"
#include "fuzz/support/fuzzing.h"
#include "input/words.h"

#include <linesman/capability.h>

#include <string.h>

/* Words that are quoted must split into the same words. */
static void split_twice(const char *text)
{
	AUTOWORDS char **words = NULL, **again = NULL;
	AUTOFREE char *quoted = NULL;
	struct lm_error err;

	if (split_words(text, "/dev/null", &words, &err) || !words_count(words))
		return;
	quoted = words_quote(words);
	/* Only a shell reads the form that control characters take. */
	if (strstr(quoted, "$'"))
		return;
	if (split_words(quoted, NULL, &again, &err) || words_count(again) != words_count(words))
		abort();
	for (size_t i = 0; words[i]; i++)
		if (strcmp(words[i], again[i]) != 0)
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *text = fuzz_text(data, size);
	struct call_graph_style style = { 0 };
	struct lm_error err;

	split_twice(text);
	call_graph_parse(text, &style, &err);
	lm_need_validate(text, &err);
	return 0;
}
