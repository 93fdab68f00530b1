/* The parts of comparison_view(). Each takes the linesman-compare document. */
#ifndef LINESMAN_COMPARISON_VIEW_PARTS_H
#define LINESMAN_COMPARISON_VIEW_PARTS_H

#include "comparison/verdicts.h"

/* The document's facts, statuses and metrics in one list, the most prominent first. */
json_t *sorted_rows(const json_t *document);

/* Whether the row is about the description of a machine. */
bool row_is_of_fact(const json_t *row);

/* Those of @rows that have the @verdict, with all but the first folded away. */
json_t *group_view(const json_t *document, const json_t *rows, enum change_verdict verdict,
		   const char *heading);

/* For JUnit: a test case for each status, and for each figure that can regress. */
json_t *tests_view(const json_t *document, const json_t *rows);

/* Where the changes that do not count lie on the rows' plots. */
json_t *threshold_band(double threshold);

/* The trends, regressions first, each with the points of a small chart. */
json_t *trends_view(const json_t *document);

/* The facts that differ between the inputs, each with who has which value. */
json_t *machines_view(const json_t *document);

/* {"all": [each machine, with a tone and its first reasons], "odd": [those that have any]} */
json_t *fleet_view(const json_t *document, const json_t *rows);

/* A metric's value in its unit, which may be any text. */
json_t *figure_text(double value, const char *unit);

/* Of the input at @index: its path or profiler, or in a trend its release and date. */
const char *input_label(const json_t *document, size_t index);

#endif
