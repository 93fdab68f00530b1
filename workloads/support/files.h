/* Numbers from /proc and /sys, which tests replace through LINESMAN_PROCFS and LINESMAN_SYSFS. */
#ifndef WORKLOADS_SUPPORT_FILES_H
#define WORKLOADS_SUPPORT_FILES_H

#include <stdio.h>

/* Opens a path that starts with "/proc" or "/sys", and is made as by printf(). NULL if it fails. */
__attribute__((format(printf, 1, 2))) FILE *open_kernel_file(const char *format, ...);

/*
 * The number that follows the first @label in @file, which this closes. "" stands for the start.
 * NAN if there is no file, no such label, or a word in place of the number.
 */
double number_after(const char *label, FILE *file);

#endif
