#include "commands/stat/notes.h"

#include "base/diagnostics.h"
#include "base/escape.h"
#include "base/memory.h"
#include "commands/stat/trust.h"

#include <string.h>

static const char user_only_note[] =
	"Only user space was counted (:u): kernel.perf_event_paranoid forbids more. Run as root or "
	"with CAP_PERFMON to include the kernel.";

static const char *reason_of(const struct stat_row *row)
{
	return row->refusal ?: stat_fault_reason(row->fault);
}

static bool same_reason(const struct stat_row *a, const struct stat_row *b)
{
	return strcmp(reason_of(a), reason_of(b)) == 0;
}

/* One line for each reason, with every event that it applies to. */
static void put_reasons(FILE *out, const struct stat_table *table)
{
	AUTOFREE const struct stat_row **missing = NULL;
	size_t count = 0;

	for (size_t i = 0; i < table->row_count; i++) {
		bool known = !reason_of(&table->rows[i]);

		for (size_t j = 0; !known && j < count; j++)
			known = missing[j]->event_index == table->rows[i].event_index;
		if (!known)
			*APPEND(missing, count) = &table->rows[i];
	}
	for (size_t i = 0; i < count; i++) {
		if (!missing[i])
			continue;
		if (missing[i]->fault)
			fprintf(out, "Not counted (%s): ", stat_fault_name(missing[i]->fault));
		else
			fputs("Not supported: ", out);
		put_text(out, missing[i]->event);
		for (size_t j = i + 1; j < count; j++) {
			if (!missing[j] || !same_reason(missing[i], missing[j]))
				continue;
			fputs(", ", out);
			put_text(out, TAKE(missing[j])->event);
		}
		fputs(": ", out);
		put_text(out, reason_of(missing[i]));
		fputs(".\n", out);
	}
}

static bool fell_back(const struct stat_table *table)
{
	for (size_t i = 0; i < table->row_count; i++)
		if (table->rows[i].user_only)
			return true;
	return false;
}

void stat_put_notes(FILE *out, const struct stat_table *table)
{
	bool multiplexed = false;

	for (size_t i = 0; i < table->row_count; i++)
		multiplexed |= table->rows[i].running < 1;
	if (multiplexed)
		fprintf(out,
			"An event marked (N%%) had a counter for that share of the time, and is "
			"%s.\n",
			table->unscaled ? "not scaled" : "scaled up");
	if (fell_back(table))
		fprintf(out, "%s\n", user_only_note);
	put_reasons(out, table);
}

void stat_mention_fallback(const struct stat_table *table)
{
	if (fell_back(table))
		print_message("%s", user_only_note);
}
