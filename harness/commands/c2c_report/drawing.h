/* One cache line as the page draws it: its fields, who touches which bytes, and when. */
#ifndef LINESMAN_COMMANDS_C2C_REPORT_DRAWING_H
#define LINESMAN_COMMANDS_C2C_REPORT_DRAWING_H

#include <linesman/c2c.h>

#include <jansson.h>

/* Gives @view the keys ruler, fields, threads, more_threads and windows of templates/c2c.html. */
void add_drawing(json_t *view, const struct lm_c2c_totals *totals, const struct lm_c2c_line *line);

#endif
