/* Records a program with the timer source, and looks for accesses in the report of all its lines.
 */
#ifndef TESTS_NAMES_NAMED_H
#define TESTS_NAMES_NAMED_H

#include "support/run.h"

/* Writes perf.data. Skips the test where that cannot be done. */
struct run record_words(const char *const *argv);
#define RECORD_TIMER(...)                                                                  \
	record_words((const char *const[]){ build_path("linesman"), "c2c", "record", "-q", \
					    "--source", "timer", __VA_ARGS__, NULL })

json_t *report_of_all_lines(void);

/* The costliest access whose @key, a path, has @text; or NULL. */
json_t *find_access(const json_t *report, const char *key, const char *text);
/* Fails the test where that gives NULL. */
json_t *expect_access(const json_t *report, const char *key, const char *text);

/* The string at @path, or "". */
const char *text_in(const json_t *document, const char *path);

#endif
