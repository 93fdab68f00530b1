/* The "linesman-custom" document, which results/custom.schema.json describes. */
#ifndef LINESMAN_RECORDER_CUSTOM_DOCUMENT_H
#define LINESMAN_RECORDER_CUSTOM_DOCUMENT_H

#include "recorder/custom_tally.h"

#include <jansson.h>

/* Names the sites and threads of @count events, and lists the largest first. */
json_t *custom_document(const struct custom_tallies *events, size_t count, uint64_t lost_records);

#endif
