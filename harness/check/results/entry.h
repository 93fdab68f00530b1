/* One check's entry in the results, which is a JSON object from first to last. */
#ifndef LINESMAN_CHECK_RESULTS_ENTRY_H
#define LINESMAN_CHECK_RESULTS_ENTRY_H

#include <linesman/base.h>

#include <jansson.h>

enum status {
	STATUS_PASS,
	STATUS_FAIL,
	STATUS_SKIP,
	STATUS_INCONCLUSIVE,
	STATUS_ERROR,
	STATUS_COUNT,
};

const char *status_name(enum status status);

/* An entry with every key that all have, and the status `error`. */
json_t *entry_new(const char *suite, const char *name, const char *evidence);

/* One that cannot be read is an error. */
enum status entry_status(const json_t *entry);
void entry_pass(json_t *entry);
void entry_set_status(json_t *entry, enum status status, const char *reason_format, ...)
	LM_PRINTF(3, 4);

/* Whether it passed or failed. */
bool entry_has_verdict(const json_t *entry);

/* Whether it runs under perf events, and so says something of them. */
bool entry_uses_perf_events(const json_t *entry);

/* How many of its repeats had @status. */
size_t entry_count_repeats(const json_t *entry, enum status status);

/* Whether the file of known failures lists it, whatever its status. */
bool entry_is_known(const json_t *entry);

/* Why it has its status: the reason, or the figure that decided a pass. Free it with free(). */
char *entry_headline(const json_t *entry);

/* Sets the `seconds` of an entry, or of the results, to the millisecond. */
void set_seconds(json_t *object, double seconds);

/* Sets @key of @to to that of @from, if that has it. */
void copy_member(json_t *to, const json_t *from, const char *key);

#endif
