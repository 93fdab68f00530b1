/* For LD_PRELOAD: every hardware event opens, runs and stays at 0, as under some hypervisors. */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/syscall.h>

#define ARGUMENTS 6

long syscall(long number, ...);

long syscall(long number, ...)
{
	long (*next)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	struct perf_event_attr dummy;
	void *words[ARGUMENTS];
	va_list arguments;

	va_start(arguments, number);
	for (int i = 0; i < ARGUMENTS; i++)
		words[i] = va_arg(arguments, void *);
	va_end(arguments);
	if (number == SYS_perf_event_open) {
		dummy = *(const struct perf_event_attr *)words[0];
		if (dummy.type == PERF_TYPE_HARDWARE) {
			dummy.type = PERF_TYPE_SOFTWARE;
			dummy.config = PERF_COUNT_SW_DUMMY;
			words[0] = &dummy;
		}
	}
	return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
