/* The result lines that LAVA reads: NAME RESULT [MEASUREMENT [UNIT]]. */
#include "check/write/writers.h"

#include "base/memory.h"
#include "check/results/entry.h"
#include "check/results/results.h"
#include "check/write/draft.h"
#include "input/json_fields.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* LAVA's scripts hand these words to a shell. */
static char *plain_word(const char *text)
{
	char *word = xstrdup(text);

	for (char *at = word; *at; at++) {
		if (!isalnum((unsigned char)*at) && !strchr("-_.", *at))
			*at = '_';
	}
	return word;
}

static char *plain_name(const json_t *entry)
{
	AUTOFREE char *name =
		xasprintf("%s.%s", string_at(entry, "suite"), string_at(entry, "name"));

	return plain_word(name);
}

/* The plain names that several of @entries have, as keys. */
static json_t *find_shared_names(const json_t *entries)
{
	json_auto_t *seen = json_object();
	json_t *shared = json_object();

	for (size_t i = 0; i < json_array_size(entries); i++) {
		AUTOFREE char *name = plain_name(json_array_get(entries, i));

		json_object_set_new(json_object_get(seen, name) ? shared : seen, name, json_true());
	}
	return shared;
}

/* FNV-1a, with the terminator. A check keeps its hash whatever else is in its suite. */
static uint64_t hash_text(uint64_t hash, const char *text)
{
	do
		hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
	while (*text++);
	return hash;
}

static void put_name(FILE *out, const json_t *entry, const json_t *shared)
{
	AUTOFREE char *name = plain_name(entry);

	fputs(name, out);
	if (json_object_get(shared, name))
		fprintf(out, "-%016" PRIx64,
			hash_text(
				hash_text(UINT64_C(0xcbf29ce484222325), string_at(entry, "suite")),
				string_at(entry, "name")));
}

static void put_result(FILE *out, const json_t *entry, const json_t *shared)
{
	static const char *const words[STATUS_COUNT] = { "pass", "fail", "skip", "unknown",
							 "fail" };
	const json_t *first = json_array_get(json_object_get(entry, "expectations"), 0);
	const json_t *info =
		json_object_get(json_object_get(entry, "metric_info"), string_at(first, "subject"));
	AUTOFREE char *unit = plain_word(string_at(info, "unit"));

	put_name(out, entry, shared);
	fprintf(out, " %s", words[entry_status(entry)]);
	if (json_is_number(json_object_get(first, "observed")))
		fprintf(out, " %.15g%s%s", number_at(first, "observed"), unit[0] ? " " : "", unit);
	fputc('\n', out);
}

void write_lava(FILE *out, const json_t *results)
{
	json_auto_t *entries = results_entries_and_problems(results);
	json_auto_t *shared = find_shared_names(entries);

	for (size_t i = 0; i < json_array_size(entries); i++)
		put_result(out, json_array_get(entries, i), shared);
}

static void draft_head(struct draft *draft, const json_t *results)
{
	draft->memo = find_shared_names(json_object_get(results, "pending"));
}

static void draft_entry(struct draft *draft, const json_t *results, const json_t *entry)
{
	(void)results;
	put_result(draft->out, entry, draft->memo);
}

const struct draft_format lava_draft = { .head = draft_head, .entry = draft_entry };
