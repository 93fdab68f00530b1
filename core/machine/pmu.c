/* What sysfs says about each PMU. */
#include "base/error.h"
#include "machine/cpu_map.h"
#include "machine/folder.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>

#define DEVICES "/sys/bus/event_source/devices"

struct file {
	char *name;
	char *text;
};

/* The files of format/, caps/ or events/. */
struct files {
	struct file *all;
	size_t count;
	bool loaded;
};

struct lm_pmu {
	const struct lm_context *context;
	char *folder;
	const char *name;
	char *alias;
	uint32_t type;
	bool core;
	struct lm_cpu_map *cpus;
	struct files formats, capabilities, event_files;
	struct lm_pmu_event *events;
	size_t event_count;
};

struct lm_pmu_list {
	struct lm_pmu *pmus;
	size_t count;
};

DEFINE_AUTO(lm_pmu_list);

static void release_files(struct files *files)
{
	for (size_t i = 0; i < files->count; i++) {
		free(files->all[i].name);
		free(files->all[i].text);
	}
	free(files->all);
}

/* Reads a folder on first use. What cannot be read counts as absent. */
static const struct files *files_of(const struct lm_pmu *pmu, struct files *files, const char *name)
{
	LM_AUTOFOLDER folder = { 0 };

	if (files->loaded)
		return files;
	*files = (struct files){ .loaded = true };
	lm_folder_list(pmu->context, &folder, "%s/%s", pmu->folder, name);
	files->all = reallocarray(NULL, folder.count + 1, sizeof(*files->all));
	for (size_t i = 0; files->all && i < folder.count; i++) {
		AUTOFREE char *file = strdup(folder.entries[i]->d_name);
		char *text;

		if (file && !lm_context_read(pmu->context, &text, NULL, "%s/%s/%s", pmu->folder,
					     name, file))
			files->all[files->count++] = (struct file){ TAKE(file), text };
	}
	return files;
}

/* The text of the file called @stem followed by @suffix. */
static const char *text_of(const struct files *files, const char *stem, const char *suffix)
{
	size_t length = strlen(stem);

	for (size_t i = 0; i < files->count; i++)
		if (strncmp(files->all[i].name, stem, length) == 0 &&
		    strcmp(files->all[i].name + length, suffix) == 0)
			return files->all[i].text;
	return NULL;
}

/* sysfs writes a decimal point whatever locale the program that links us has chosen. */
static double parse_scale(const char *text)
{
	locale_t plain = text ? newlocale(LC_NUMERIC_MASK, "C", (locale_t)0) : (locale_t)0;
	double scale = 1;

	if (plain) {
		scale = strtod_l(text, NULL, plain);
		freelocale(plain);
	}
	return scale;
}

static bool describes_another_file(const char *name)
{
	static const char *const suffixes[] = { ".scale", ".unit", ".per-pkg", ".snapshot" };
	const char *dot = strrchr(name, '.');

	for (size_t i = 0; dot && i < ARRAY_SIZE(suffixes); i++)
		if (strcmp(dot, suffixes[i]) == 0)
			return true;
	return false;
}

static void load_events(struct lm_pmu *pmu)
{
	const struct files *files = files_of(pmu, &pmu->event_files, "events");

	if (pmu->events)
		return;
	pmu->event_count = 0;
	pmu->events = reallocarray(NULL, files->count + 1, sizeof(*pmu->events));
	for (size_t i = 0; pmu->events && i < files->count; i++) {
		const char *name = files->all[i].name;

		if (describes_another_file(name))
			continue;
		pmu->events[pmu->event_count++] = (struct lm_pmu_event){
			.name = name,
			.terms = files->all[i].text,
			.unit = text_of(files, name, ".unit") ?: "",
			.scale = parse_scale(text_of(files, name, ".scale")),
			.per_package = text_of(files, name, ".per-pkg"),
			.snapshot = text_of(files, name, ".snapshot"),
		};
	}
}

static int add_pmu(struct lm_pmu_list *list, const struct lm_context *context, const char *name)
{
	struct lm_pmu *pmu = &list->pmus[list->count];
	int64_t type;

	if (lm_context_read_number(context, &type, DEVICES "/%s/type", name))
		return 0;
	if (asprintf(&pmu->folder, DEVICES "/%s", name) < 0)
		return -ENOMEM;
	list->count++;
	pmu->context = context;
	pmu->name = pmu->folder + strlen(DEVICES "/");
	pmu->type = (uint32_t)type;
	lm_context_read(context, &pmu->alias, NULL, "%s/alias", pmu->folder);
	/* Core PMUs that serve some of the CPUs list them in `cpus`; uncore ones in `cpumask`. */
	pmu->core = !lm_cpu_map_read(context, pmu->folder, "cpus", &pmu->cpus, NULL) ||
		    strcmp(name, "cpu") == 0 || strcmp(name, "cpum_cf") == 0;
	if (!pmu->cpus)
		lm_cpu_map_read(context, pmu->folder, "cpumask", &pmu->cpus, NULL);
	return 0;
}

int lm_pmu_list_load(const struct lm_context *context, struct lm_pmu_list **list,
		     struct lm_error *err)
{
	AUTO(lm_pmu_list) *loaded = calloc(1, sizeof(*loaded));
	LM_AUTOFOLDER devices = { 0 };
	int ret = lm_folder_list(context, &devices, DEVICES);

	if (ret && ret != -ENOENT)
		return LM_FAIL_SYSTEM(err, -ret, "cannot list " DEVICES);
	if (!loaded)
		return LM_FAIL_MEMORY(err);
	loaded->pmus = calloc(devices.count + 1, sizeof(*loaded->pmus));
	if (!loaded->pmus)
		return LM_FAIL_MEMORY(err);
	for (size_t i = 0; i < devices.count; i++)
		if (add_pmu(loaded, context, devices.entries[i]->d_name))
			return LM_FAIL_MEMORY(err);
	*list = TAKE(loaded);
	return 0;
}

void lm_pmu_list_free(struct lm_pmu_list *list)
{
	if (!list)
		return;
	for (size_t i = 0; i < list->count; i++) {
		struct lm_pmu *pmu = &list->pmus[i];

		release_files(&pmu->formats);
		release_files(&pmu->capabilities);
		release_files(&pmu->event_files);
		lm_cpu_map_free(pmu->cpus);
		free(pmu->events);
		free(pmu->alias);
		free(pmu->folder);
	}
	free(list->pmus);
	free(list);
}

struct lm_pmu *lm_pmu_list_at(const struct lm_pmu_list *list, size_t index)
{
	return index < list->count ? &list->pmus[index] : NULL;
}

struct lm_pmu *lm_pmu_list_find(const struct lm_pmu_list *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->pmus[i].name, name) == 0)
			return &list->pmus[i];
	for (size_t i = 0; i < list->count; i++)
		if (list->pmus[i].alias && strcmp(list->pmus[i].alias, name) == 0)
			return &list->pmus[i];
	return NULL;
}

const char *lm_pmu_alias(const struct lm_pmu *pmu)
{
	return pmu->alias;
}

const char *lm_pmu_name(const struct lm_pmu *pmu)
{
	return pmu->name;
}

uint32_t lm_pmu_type(const struct lm_pmu *pmu)
{
	return pmu->type;
}

bool lm_pmu_is_core(const struct lm_pmu *pmu)
{
	return pmu->core;
}

const struct lm_cpu_map *lm_pmu_cpus(const struct lm_pmu *pmu)
{
	return pmu->cpus;
}

const char *lm_pmu_capability(struct lm_pmu *pmu, const char *name)
{
	return text_of(files_of(pmu, &pmu->capabilities, "caps"), name, "");
}

const char *lm_pmu_format(struct lm_pmu *pmu, const char *term)
{
	return text_of(files_of(pmu, &pmu->formats, "format"), term, "");
}

const char *lm_pmu_term_at(struct lm_pmu *pmu, size_t index)
{
	const struct files *formats = files_of(pmu, &pmu->formats, "format");

	return index < formats->count ? formats->all[index].name : NULL;
}

const struct lm_pmu_event *lm_pmu_event_at(struct lm_pmu *pmu, size_t index)
{
	load_events(pmu);
	return index < pmu->event_count ? &pmu->events[index] : NULL;
}

const struct lm_pmu_event *lm_pmu_event_find(struct lm_pmu *pmu, const char *name)
{
	const struct lm_pmu_event *event;

	for (size_t i = 0; (event = lm_pmu_event_at(pmu, i)); i++)
		if (strcasecmp(event->name, name) == 0)
			return event;
	return NULL;
}
