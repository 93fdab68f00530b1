/* A draft of results.json whose machine died in the middle of an update. */
#ifndef LINESMAN_CHECK_RESULTS_TORN_DRAFT_H
#define LINESMAN_CHECK_RESULTS_TORN_DRAFT_H

#include <jansson.h>

/* The results from those lines of @path that are whole; NULL if it is no draft. */
json_t *read_torn_draft(const char *path);

#endif
