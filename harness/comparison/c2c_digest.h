/*
 * A recording's findings by name, with no address in them: what `c2c diff` compares.
 *
 * Names come from the binaries, which a rebuild replaces. So `c2c record` works the digest out
 * while they are there, and puts it after the end of the perf.data file, where no reader looks.
 */
#ifndef LINESMAN_COMPARISON_C2C_DIGEST_H
#define LINESMAN_COMPARISON_C2C_DIGEST_H

#include <linesman/c2c.h>

#include <jansson.h>

/* Adds the digest to the recording at @path, unless that is no file or too large to be quick. */
int c2c_digest_attach(const char *path, struct lm_error *err);

/* The one that the recording has, or else one that is made of it now. */
int c2c_digest_read(const struct lm_context *context, const char *path, json_t **digest,
		    struct lm_error *err);

/*
 * Pairs the findings of two digests. Returns one entry for each finding or pair, with its "change"
 * ("came", "stayed" or "went") and its findings "before" and "after", either of which may be null.
 */
json_t *c2c_digest_match(const json_t *before, const json_t *after);

#endif
