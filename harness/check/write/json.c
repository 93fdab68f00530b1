/* results.json while its run lasts. Each member and each entry has a line, for results_load(). */
#include "base/diagnostics.h"
#include "base/escape.h"
#include "base/memory.h"
#include "check/results/results.h"
#include "check/write/draft.h"

/* Writes a line for each, and notes how long it is. */
static void put_pending(struct draft *draft, const json_t *pending)
{
	draft->memo = json_array();
	for (size_t i = 0; i < json_array_size(pending); i++) {
		AUTOFREE char *text = json_dumps(json_array_get(pending, i), JSON_COMPACT);
		int length = fprintf(draft->out, "%s%s", text,
				     i + 1 < json_array_size(pending) ? "," : "");

		fputc('\n', draft->out);
		json_array_append_new(draft->memo, json_integer(length));
	}
}

static void put_head(struct draft *draft, const json_t *results)
{
	static const char *const changing[] = { "seconds",    "exit_status",  "summary", "verified",
						"unverified", "odd_ones_out", "pending", "checks" };
	json_auto_t *fixed = json_copy((json_t *)results);
	const char *key, *before = "{";
	json_t *value;

	for (size_t i = 0; i < ARRAY_SIZE(changing); i++)
		json_object_del(fixed, changing[i]);
	json_object_foreach(fixed, key, value) {
		/* The keys are our own, and need no escaping. */
		fprintf(draft->out, "%s\"%s\": ", before, key);
		put_json_line(draft->out, value);
		before = ",";
	}
	fputs(DRAFT_PENDING, draft->out);
	draft->state.head_at = draft_offset(draft);
	put_pending(draft, json_object_get(results, "pending"));
	fputs(DRAFT_CHECKS, draft->out);
}

/* Its line among the pending ones becomes blank. */
static void put_entry(struct draft *draft, const json_t *results, const json_t *entry)
{
	size_t index = draft->state.all.checks - 1;
	int length = (int)json_integer_value(json_array_get(draft->memo, index));

	(void)results;
	*APPEND(draft->patches, draft->patch_count) =
		(struct draft_patch){ draft->state.head_at, xasprintf("%*s", length, "") };
	draft->state.head_at += length + 1;
	fputs(index ? "," : "", draft->out);
	put_json_line(draft->out, entry);
}

static void put_tail(struct draft *draft, const json_t *results)
{
	const struct status_tally *tally = &draft->state.all;
	json_auto_t *summary = tally_summary(tally, json_array_size(draft->memo) - tally->checks);

	fputs("], \"seconds\": ", draft->out);
	put_json_line(draft->out, json_object_get(results, "seconds"));
	fprintf(draft->out, ",\"exit_status\": %d, \"summary\": ",
		tally_new_failures(tally) ? EXIT_FAILED : EXIT_NOT_MEASURED);
	put_json_line(draft->out, summary);
	fputs("}\n", draft->out);
}

const struct draft_format json_draft = { put_head, put_entry, put_tail };
