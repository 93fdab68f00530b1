#include "machine/folder.h"

#include "language.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

int lm_folder_list(const struct lm_context *context, struct lm_folder *folder, const char *format,
		   ...)
{
	char name[PATH_MAX], path[PATH_MAX];
	va_list arguments;
	int count;

	*folder = (struct lm_folder){ 0 };
	va_start(arguments, format);
	vsnprintf(name, sizeof(name), format, arguments);
	va_end(arguments);
	if (lm_context_path(context, path, sizeof(path), "%s", name))
		return -ENAMETOOLONG;
	count = scandir(path, &folder->entries, is_visible, versionsort);
	if (count < 0)
		return -errno;
	folder->count = count;
	return 0;
}

void lm_folder_release(struct lm_folder *folder)
{
	for (size_t i = 0; i < folder->count; i++)
		free(folder->entries[i]);
	free(folder->entries);
	*folder = (struct lm_folder){ 0 };
}

long lm_folder_number(const struct lm_folder *folder, size_t index, const char *prefix)
{
	const char *name = folder->entries[index]->d_name, *digits;

	if (!starts_with(name, prefix))
		return -1;
	digits = name + strlen(prefix);
	if (!*digits || digits[strspn(digits, "0123456789")])
		return -1;
	return strtol(digits, NULL, 10);
}
