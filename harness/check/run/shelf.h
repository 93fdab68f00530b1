/*
 * Keeps finished entries where fork() does not copy them. On the heap they would make each check
 * start more slowly than the one before.
 */
#ifndef LINESMAN_CHECK_RUN_SHELF_H
#define LINESMAN_CHECK_RUN_SHELF_H

#include <jansson.h>

/* Starts cleared. */
struct shelf {
	char *text;
	size_t length;
	size_t capacity;
};

void shelf_put(struct shelf *shelf, const json_t *entry);

/* Appends the entries to the array @entries, and leaves the shelf cleared. */
void shelf_empty(struct shelf *shelf, json_t *entries);

#endif
