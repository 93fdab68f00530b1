/* results.json while its run lasts. Each member and each entry has a line, for results_load(). */
#include "base/diagnostics.h"
#include "base/escape.h"
#include "base/memory.h"
#include "check/results/results.h"
#include "check/write/draft.h"

#include <string.h>

/* The line of a pending check, with the comma that it may need. */
static char *pending_line(const json_t *pending, size_t index)
{
	AUTOFREE char *text = json_dumps(json_array_get(pending, index), JSON_COMPACT);

	return xasprintf("%s%s", text, index + 1 < json_array_size(pending) ? "," : "");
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
	draft->memo = json_copy(json_object_get(results, "pending"));
	for (size_t i = 0; i < json_array_size(draft->memo); i++) {
		AUTOFREE char *line = pending_line(draft->memo, i);

		fprintf(draft->out, "%s\n", line);
	}
	fputs(DRAFT_CHECKS, draft->out);
}

/* Its line among the pending ones becomes blank. */
static void put_entry(struct draft *draft, const json_t *results, const json_t *entry)
{
	size_t index = draft->state.all.checks - 1;
	char *line = pending_line(draft->memo, index);

	(void)results;
	memset(line, ' ', strlen(line));
	*APPEND(draft->patches, draft->patch_count) =
		(struct draft_patch){ draft->state.head_at, line };
	draft->state.head_at += strlen(line) + 1;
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
