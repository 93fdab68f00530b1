/* One run at a time writes to a results folder. */
#ifndef LINESMAN_OUTPUT_FOLDER_LOCK_H
#define LINESMAN_OUTPUT_FOLDER_LOCK_H

#include <linesman/base.h>

/*
 * Creates the folder of --out, and holds it until @lock is closed, which the caller does even
 * after a failure. Fails if it cannot be written, or if another run holds it.
 */
int lock_folder(const char *path, int *lock, struct lm_error *err);

#endif
