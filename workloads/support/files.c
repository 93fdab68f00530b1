#include "support/files.h"

#include "language.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>

FILE *open_kernel_file(const char *format, ...)
{
	char path[PATH_MAX], moved[2 * PATH_MAX];
	const char *root;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	root = getenv(starts_with(path, "/proc") ? "LINESMAN_PROCFS" : "LINESMAN_SYSFS");
	if (!root)
		return fopen(path, "re");
	snprintf(moved, sizeof(moved), "%s%s", root, strchrnul(path + 1, '/'));
	return fopen(moved, "re");
}

double number_after(const char *label, FILE *file)
{
	char line[256], *start = NULL, *end;
	double number;

	if (!file)
		return NAN;
	while (!start && fgets(line, sizeof(line), file))
		start = strstr(line, label);
	fclose(file);
	if (!start)
		return NAN;
	start += strlen(label);
	number = strtod(start, &end);
	return end > start ? number : NAN;
}
