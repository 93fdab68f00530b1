/* The kernel stamps perf records with its own CLOCK_MONOTONIC, which a time namespace shifts. */
#ifndef LINESMAN_TIME_NAMESPACE_H
#define LINESMAN_TIME_NAMESPACE_H

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The nanoseconds by which this process's CLOCK_MONOTONIC is ahead of the kernel's. */
static inline int64_t monotonic_offset(void)
{
	int fd = open("/proc/self/timens_offsets", O_RDONLY | O_CLOEXEC);
	char text[128] = "", *rest;
	int64_t seconds;

	if (fd < 0)
		return 0;
	/* The first line is "monotonic SECONDS NANOSECONDS". */
	rest = read(fd, text, sizeof(text) - 1) > 0 ? strchr(text, ' ') : NULL;
	close(fd);
	if (!rest)
		return 0;
	seconds = strtoll(rest, &rest, 10);
	return seconds * 1000000000 + strtoll(rest, NULL, 10);
}

#endif
