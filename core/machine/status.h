/* The "Name:\tvalue" lines of /proc/PID/status. A thread's name cannot fake one: it is escaped. */
#ifndef LM_MACHINE_STATUS_H
#define LM_MACHINE_STATUS_H

#include <linesman/machine.h>

/* Where the value of line @name starts in the text @status, or NULL. */
const char *lm_status_find(const char *status, const char *name);

/* The value of line @name, or NULL if it cannot be read. Free it with free(). */
char *lm_own_status_field(const struct lm_context *context, const char *name);
char *lm_thread_status_field(const struct lm_context *context, pid_t tid, const char *name);

/* The process that thread @tid belongs to, or -1. */
pid_t lm_process_of_thread(const struct lm_context *context, pid_t tid);

#endif
