/* The parts of comparison_view(). Each takes the linesman-compare document. */
#ifndef LINESMAN_COMPARISON_VIEW_PARTS_H
#define LINESMAN_COMPARISON_VIEW_PARTS_H

#include "comparison/verdicts.h"

/* Those of @rows that have the @verdict, the most prominent first, and the rest folded away. */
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

/* A metric's value in its unit, which may be any text. */
json_t *figure_text(double value, const char *unit);

/* The path or the profiler's name of the input at @index. */
const char *input_label(const json_t *document, size_t index);

#endif
