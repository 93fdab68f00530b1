#include "check/write/entry_texts.h"

#include "base/memory.h"
#include "input/json_fields.h"

#include <string.h>

static json_t *render(entry_writer *write, const json_t *entry, size_t number)
{
	AUTOFREE char *text = NULL;
	size_t length;
	FILE *out = xmemstream(&text, &length);

	write(out, entry, number);
	fclose(out);
	return json_stringn_nocheck(text, length);
}

void put_entry(FILE *out, json_t *texts, entry_writer *write, const json_t *entry, size_t number)
{
	const char *suite = string_at(entry, "suite");
	AUTOFREE char *key = NULL;
	json_t *text;

	if (!texts) {
		write(out, entry, number);
		return;
	}
	key = xasprintf("%zu %s%s\n%s %s", strlen(suite), suite, string_at(entry, "name"),
			string_at(entry, "status"), string_at(entry, "reason"));
	text = json_object_get(texts, key);
	if (!text)
		json_object_set_new_nocheck(texts, key, text = render(write, entry, number));
	fwrite(json_string_value(text), 1, json_string_length(text), out);
}
