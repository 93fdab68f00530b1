/* Watches the kernel's log for warnings, bugs and oopses. Other messages are of no interest. */
#ifndef LINESMAN_MACHINE_KERNEL_LOG_H
#define LINESMAN_MACHINE_KERNEL_LOG_H

#include <linesman/machine.h>

#include <jansson.h>

/* A descriptor placed at the end of the log, or -1 when this user may not read it. */
int kernel_log_open(const struct lm_context *context);

/* Reads what is new in @log. Returns the lines of the warnings in it, or an empty array. */
json_t *kernel_log_warnings(int log);

/* The CPU that the lines of a warning name; its number is -1 if they name none. */
struct lm_cpu kernel_warning_cpu(const json_t *lines);

/* Whether a message, without its level or time, starts a warning; or is the last of one. */
bool kernel_message_is_warning(const char *message);
bool kernel_message_ends_warning(const char *message);

#endif
