/* From records to observations, for each of the two passes. */
#ifndef LM_C2C_OBSERVE_H
#define LM_C2C_OBSERVE_H

#include "c2c/passes/aggregate.h"

/* Sinks for each pass, whose user is the aggregate. lm_c2c_add() makes both of one. */
int lm_c2c_survey_record(void *user, const struct lm_record *record, struct lm_error *err);
int lm_c2c_count_record(void *user, const struct lm_record *record, struct lm_error *err);
/* Their screens: see lm_reader_read_screened(). */
int lm_c2c_screen_for_survey(void *user, const struct lm_record *record, struct lm_error *err);
int lm_c2c_screen_for_count(void *user, const struct lm_record *record, struct lm_error *err);
/* Forgets every mapping, so that the records can be replayed. */
int lm_c2c_reset_resolver(struct lm_c2c *c2c, struct lm_error *err);
/* A number for the last name that @tid had, or 0 for none; and the name, or NULL. */
size_t lm_c2c_thread_number(const struct lm_c2c *c2c, pid_t tid);
const char *lm_c2c_thread_name(const struct lm_c2c *c2c, size_t number);

#endif
