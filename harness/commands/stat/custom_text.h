/* The "linesman-custom" document as a table for people. */
#ifndef LINESMAN_COMMANDS_STAT_CUSTOM_TEXT_H
#define LINESMAN_COMMANDS_STAT_CUSTOM_TEXT_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* Each event's totals, then its largest call sites or threads. */
void print_custom_profile(FILE *out, const json_t *document, bool by_thread);

#endif
