#include "machine/status.h"

#include "language.h"

#include <string.h>

const char *lm_status_find(const char *status, const char *name)
{
	size_t length = strlen(name);

	for (const char *at = status; (at = strstr(at, name)); at += length)
		if ((at == status || at[-1] == '\n') && at[length] == ':')
			return at + length + 1 + strspn(at + length + 1, " \t");
	return NULL;
}

static char *copy_field(const char *status, const char *name)
{
	const char *value = lm_status_find(status, name);

	return value ? strndup(value, strcspn(value, "\n")) : NULL;
}

char *lm_own_status_field(const struct lm_context *context, const char *name)
{
	AUTOFREE char *status = NULL;

	if (lm_context_read(context, &status, NULL, "/proc/self/status"))
		return NULL;
	return copy_field(status, name);
}

char *lm_thread_status_field(const struct lm_context *context, pid_t tid, const char *name)
{
	AUTOFREE char *status = NULL;

	if (lm_context_read(context, &status, NULL, "/proc/%d/status", tid))
		return NULL;
	return copy_field(status, name);
}

pid_t lm_process_of_thread(const struct lm_context *context, pid_t tid)
{
	AUTOFREE char *process = lm_thread_status_field(context, tid, "Tgid");

	return process ? (pid_t)strtol(process, NULL, 10) : -1;
}
