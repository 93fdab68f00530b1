#include "probe/synth/landmarks.h"

#include "base/escape.h"
#include "base/memory.h"
#include "probe/synth/census.h"

#include <limits.h>
#include <string.h>

#define IMAGE "[kernel.kallsyms]"

static void add_landmark(json_t *landmarks, const char *owner, const char *key, uint64_t address)
{
	json_t *marks = json_object_get(landmarks, owner);
	uint64_t known = census_address(json_object_get(marks, key));

	if (!marks && json_object_set_new(landmarks, owner, marks = json_object()))
		return;
	if (!known || (strcmp(key, "first") == 0 ? address < known : address > known))
		json_object_set_new(marks, key, json_address(address));
}

/* BPF programs and ftrace's trampolines are listed as if they were modules. */
static bool is_module(const char *owner)
{
	return strcmp(owner, "[bpf]") != 0 && strncmp(owner, "[__builtin__", 12) != 0;
}

static void add_symbol(json_t *landmarks, char *line)
{
	char *rest;
	uint64_t address = strtoull(line, &rest, 16);
	const char *type = strtok_r(rest, " ", &rest);
	const char *name = strtok_r(NULL, "\t\n", &rest);
	const char *owner = strtok_r(NULL, "\t\n", &rest);

	if (!address || !type || !name)
		return;
	if (owner && is_module(owner) && strcasecmp(type, "t") == 0) {
		add_landmark(landmarks, owner, "first", address);
		add_landmark(landmarks, owner, "last", address);
	} else if (!owner && strcmp(name, "_stext") == 0) {
		add_landmark(landmarks, IMAGE, "first", address);
	} else if (!owner && strcmp(name, "_etext") == 0) {
		add_landmark(landmarks, IMAGE, "last", address - 1);
	} else if (!owner && (strcmp(name, "_sdata") == 0 || strcmp(name, "__bss_start") == 0)) {
		add_landmark(landmarks, IMAGE, "data", address);
	}
}

json_t *read_landmarks(const struct lm_context *context)
{
	json_t *landmarks = json_object();
	AUTOFREE char *line = NULL;
	char path[PATH_MAX];
	size_t capacity = 0;
	FILE *file;

	if (lm_context_path(context, path, sizeof(path), "/proc/kallsyms") ||
	    !(file = fopen(path, "re")))
		return landmarks;
	while (getline(&line, &capacity, file) > 0)
		add_symbol(landmarks, line);
	fclose(file);
	return landmarks;
}
