/* The quick way through runs of samples. */
#ifndef LM_RECORD_READER_SKIM_H
#define LM_RECORD_READER_SKIM_H

#include "record/reader.h"

/* Takes the samples of fixed layout that come next, if there are any. */
int lm_reader_skim(struct lm_reader *reader, struct lm_error *err);

/*
 * Offers the skimmer a timed sample that came alone, as the first of each window does. Held whole,
 * it would make all notes wait for their exact turn. Returns 1 when it is left to the screen.
 */
int lm_reader_offer_sample(struct lm_reader *reader, const struct lm_held_record *held,
			   const void *bytes, struct lm_error *err);

#endif
