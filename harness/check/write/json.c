/* results.json. While the run lasts it has each entry on one line, so that its text can be kept. */
#include "check/write/writers.h"

#include "base/escape.h"
#include "check/write/entry_texts.h"

#include <string.h>

static void put_json_entry(FILE *out, const json_t *entry, size_t number)
{
	(void)number;
	put_json_line(out, entry);
}

static void put_entries(FILE *out, const json_t *entries, json_t *texts)
{
	fputs("[\n", out);
	for (size_t i = 0; i < json_array_size(entries); i++) {
		fputs(i ? ", " : "  ", out);
		put_entry(out, texts, put_json_entry, json_array_get(entries, i), i + 1);
	}
	fputs("]\n", out);
}

void write_json(FILE *out, const json_t *results, json_t *texts)
{
	const char *key;
	char before = '{';
	json_t *value;

	if (!texts) {
		put_json(out, results);
		return;
	}
	json_object_foreach((json_t *)results, key, value) {
		/* The keys are our own, and need no escaping. */
		fprintf(out, "%c \"%s\": ", before, key);
		if (strcmp(key, "checks") == 0 || strcmp(key, "pending") == 0)
			put_entries(out, value, texts);
		else
			put_json_line(out, value);
		before = ',';
	}
	fputs("}\n", out);
}
