#include "machine/kernel_log.h"

#include "base/escape.h"
#include "base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <syslog.h>

/* Enough for the registers and the call trace. */
#define KEPT_LINES 100
/* /dev/kmsg gives one record to each read(), and refuses a buffer that is too small. */
#define RECORD_SIZE 8192
#define READ_LIMIT 100000

int kernel_log_open(const struct lm_context *context)
{
	char path[PATH_MAX];
	int log;

	/* A fixture has its dev beside its proc. */
	if (lm_context_path(context, path, sizeof(path), "/proc/../dev/kmsg"))
		return -1;
	log = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (log >= 0)
		lseek(log, 0, SEEK_END);
	return log;
}

bool kernel_message_is_warning(const char *message)
{
	static const char *const patterns[] = {
		"WARNING:*",
		"BUG:*",
		"*watchdog*: BUG: *",
		"*atchdog detected hard LOCKUP*",
		"kernel BUG at *",
		"Oops*",
		"Internal error: *",
		"general protection fault*",
		"Unable to handle kernel *",
		"Kernel panic*",
		"UBSAN: *",
		"INFO: task * blocked for more than *",
		"*INFO: rcu_* stall*",
		"unchecked MSR access error*",
		"Uhhuh. NMI received*",
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		if (fnmatch(patterns[i], message, 0) == 0)
			return true;
	}
	return false;
}

bool kernel_message_ends_warning(const char *message)
{
	return strstr(message, "---[ end trace");
}

/* A record is "PRIORITY,SEQUENCE,TIME,FLAGS;MESSAGE", and lines of details start with a space. */
static void take_record(json_t *lines, const char *record)
{
	const char *message = strchr(record, ';');
	size_t kept = json_array_size(lines);
	const char *last = json_string_value(json_array_get(lines, kept - 1));
	long priority = strtol(record, NULL, 10);
	/* What a daemon logs, or a driver after the report's end, is nobody else's business. */
	bool continues =
		last && !kernel_message_ends_warning(last) && LOG_FAC(priority) == LOG_KERN;

	if (!message || !isdigit((unsigned char)record[0]) || kept == KEPT_LINES)
		return;
	if (continues ||
	    (LOG_PRI(priority) <= LOG_WARNING && kernel_message_is_warning(message + 1)))
		json_array_append_new(lines, json_text(message + 1));
}

json_t *kernel_log_warnings(int log)
{
	json_t *lines = json_array();
	char records[RECORD_SIZE + 1];

	for (int reads = 0; log >= 0 && reads < READ_LIMIT; reads++) {
		ssize_t size = read(log, records, RECORD_SIZE);

		/* EPIPE says that records were overwritten before we came to them. */
		if (size < 0 && errno == EPIPE)
			continue;
		if (size <= 0)
			break;
		records[size] = '\0';
		for (char *rest = records; rest;)
			take_record(lines, strsep(&rest, "\n"));
	}
	return lines;
}

struct lm_cpu kernel_warning_cpu(const json_t *lines)
{
	for (size_t i = 0; i < json_array_size(lines); i++) {
		const char *label = strstr(json_string_value(json_array_get(lines, i)), "CPU: ");

		if (label && isdigit((unsigned char)label[strlen("CPU: ")]))
			return (struct lm_cpu){ (int)strtol(label + strlen("CPU: "), NULL, 10) };
	}
	return (struct lm_cpu){ -1 };
}
