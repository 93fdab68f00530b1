/* An update never writes over the head or a finished check, so their lines have survived. */
#include "check/results/torn_draft.h"

#include "base/memory.h"
#include "check/results/results.h"

#include <string.h>

static json_t *start_list(json_t *results, const char *key)
{
	json_object_set_new(results, key, json_array());
	return json_object_get(results, key);
}

/* @line is a brace or a comma, and then one member. */
static bool add_member(json_t *results, const char *line)
{
	AUTOFREE char *text = xasprintf("{%s}", line + !!line[0]);
	json_auto_t *member = json_loads(text, 0, NULL);

	return json_object_update(results, member) == 0;
}

static void add_entry(json_t *list, const char *line)
{
	json_auto_t *entry = json_loads(line + (line[0] == ','), JSON_DISABLE_EOF_CHECK, NULL);

	if (json_object_get(entry, "suite") && json_object_get(entry, "name"))
		json_array_append(list, entry);
}

json_t *read_torn_draft(const char *path)
{
	FILE *file = fopen(path, "re");
	json_auto_t *results = json_object();
	AUTOFREE char *line = NULL;
	json_t *list = NULL;
	size_t capacity = 0;

	if (!file)
		return NULL;
	while (getline(&line, &capacity, file) > 0) {
		if (strcmp(line, DRAFT_PENDING) == 0)
			list = start_list(results, "pending");
		else if (strcmp(line, DRAFT_CHECKS) == 0)
			list = start_list(results, "checks");
		else if (list)
			add_entry(list, line);
		else if (!add_member(results, line))
			break;
	}
	fclose(file);
	return list && list == json_object_get(results, "checks") ? TAKE(results) : NULL;
}
