#include "record/recording.h"

#include "base/array.h"
#include "base/error.h"

#include <string.h>

int lm_recording_new(struct lm_recording **recording, struct lm_error *err)
{
	AUTO(lm_recording) *made = calloc(1, sizeof(*made));
	int ret;

	if (!made)
		return LM_FAIL_MEMORY(err);
	made->ids = LM_TABLE(uint64_t, struct lm_event_by_id);
	made->pmus = LM_TABLE(uint32_t, struct lm_recorded_pmu);
	ret = lm_topology_new(&made->topology, err);
	if (ret)
		return ret;
	*recording = TAKE(made);
	return 0;
}

void lm_recording_free(struct lm_recording *recording)
{
	if (!recording)
		return;
	lm_recording_release_events(recording);
	for (size_t i = 0; i < ARRAY_SIZE(recording->texts); i++)
		free(recording->texts[i]);
	free(recording->command_line);
	lm_topology_free(recording->topology);
	for (size_t i = 0; i < recording->binary_count; i++)
		free((char *)recording->binaries[i].path);
	free(recording->binaries);
	for (size_t i = 0; i < recording->pmus.count; i++)
		free(((struct lm_recorded_pmu *)lm_table_at(&recording->pmus, i))->name);
	lm_table_release(&recording->pmus);
	free((void *)recording->tracing_data.data);
	free(recording);
}

const char *lm_recording_text(const struct lm_recording *recording, enum lm_recording_text which)
{
	return (size_t)which < ARRAY_SIZE(recording->texts) ? recording->texts[which] : NULL;
}

int lm_recording_set_text(struct lm_recording *recording, enum lm_recording_text which,
			  const char *text, struct lm_error *err)
{
	char *copy = NULL;

	if ((size_t)which >= ARRAY_SIZE(recording->texts))
		return LM_FAIL(err, -EINVAL, "a recording has no text number %d", (int)which);
	if (text && *text) {
		copy = strdup(text);
		if (!copy)
			return LM_FAIL_MEMORY(err);
	}
	free(recording->texts[which]);
	recording->texts[which] = copy;
	return 0;
}

char *const *lm_recording_command_line(const struct lm_recording *recording)
{
	static char *const none[] = { NULL };

	return recording->command_line ?: none;
}

int lm_recording_set_command_line(struct lm_recording *recording, char *const *argv,
				  struct lm_error *err)
{
	size_t count = 0, text_size = 0;
	char **words, *text;

	for (; argv && argv[count]; count++)
		text_size += strlen(argv[count]) + 1;
	/* One block: the pointers, then the words. */
	words = malloc((count + 1) * sizeof(*words) + text_size);
	if (!words)
		return LM_FAIL_MEMORY(err);
	text = (char *)(words + count + 1);
	for (size_t i = 0; i < count; i++) {
		words[i] = text;
		text = stpcpy(text, argv[i]) + 1;
	}
	words[count] = NULL;
	free(recording->command_line);
	recording->command_line = words;
	return 0;
}

const struct lm_topology *lm_recording_topology(const struct lm_recording *recording)
{
	return recording->topology;
}

void lm_recording_take_topology(struct lm_recording *recording, struct lm_topology *topology)
{
	lm_topology_free(recording->topology);
	recording->topology = topology;
}

const struct lm_recorded_binary *lm_recording_binary_at(const struct lm_recording *recording,
							size_t index)
{
	return index < recording->binary_count ? &recording->binaries[index] : NULL;
}

int lm_recording_add_binary(struct lm_recording *recording, const struct lm_recorded_binary *binary,
			    struct lm_error *err)
{
	struct lm_recorded_binary copy = *binary;
	AUTOFREE char *path = NULL;

	if (binary->build_id.size > LM_BUILD_ID_LIMIT)
		return LM_FAIL(err, -EINVAL, "the build id of %s is longer than %d bytes",
			       binary->path, LM_BUILD_ID_LIMIT);
	path = strdup(binary->path);
	if (!path || lm_array_reserve(&recording->binaries, &recording->binary_capacity,
				      recording->binary_count + 1, sizeof(copy)))
		return LM_FAIL_MEMORY(err);
	copy.path = TAKE(path);
	recording->binaries[recording->binary_count++] = copy;
	return 0;
}

const char *lm_recording_pmu_name(const struct lm_recording *recording, uint32_t type)
{
	const struct lm_recorded_pmu *pmu = lm_table_find(&recording->pmus, &type);

	return pmu ? pmu->name : NULL;
}

int lm_recording_add_pmu(struct lm_recording *recording, uint32_t type, const char *name,
			 struct lm_error *err)
{
	AUTOFREE char *copy = strdup(name);
	struct lm_recorded_pmu *pmu = copy ? lm_table_add(&recording->pmus, &type) : NULL;

	if (!pmu)
		return LM_FAIL_MEMORY(err);
	free(pmu->name);
	pmu->name = TAKE(copy);
	return 0;
}

struct lm_bytes lm_recording_tracing_data(const struct lm_recording *recording)
{
	return recording->tracing_data;
}

int lm_recording_set_tracing_data(struct lm_recording *recording, struct lm_bytes data,
				  struct lm_error *err)
{
	void *copy = NULL;

	if (data.size) {
		copy = malloc(data.size);
		if (!copy)
			return LM_FAIL_MEMORY(err);
		memcpy(copy, data.data, data.size);
	}
	free((void *)recording->tracing_data.data);
	recording->tracing_data = (struct lm_bytes){ copy, data.size };
	return 0;
}

unsigned int lm_recording_flags(const struct lm_recording *recording)
{
	return recording->flags;
}

void lm_recording_add_flags(struct lm_recording *recording, unsigned int flags)
{
	recording->flags |= flags;
}
