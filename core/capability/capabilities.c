/* The kinds of capability, and one machine's set of them. */
#include "base/array.h"
#include "base/error.h"
#include "base/options.h"
#include "capability/survey.h"
#include "language.h"
#include "nearest.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

DEFINE_AUTO(lm_capabilities);

struct lm_capabilities {
	struct survey survey; /* has no context when the machine is another */
	struct lm_capability **known; /* each is one allocation, strings included */
	size_t count;
	size_t capacity;
	struct need_answer answer;
	struct memory_trial trial;
};

static const struct capability_probe *probe_at(size_t index)
{
	const struct capability_probe *const tables[] = { lm_machine_probes, lm_kernel_probes,
							  lm_pmu_probes, lm_memory_probes };

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		for (const struct capability_probe *probe = tables[i]; probe->run; probe++) {
			if (index-- == 0)
				return probe;
		}
	}
	return NULL;
}

const struct lm_capability_kind *lm_capability_kind_at(size_t index)
{
	const struct capability_probe *probe = probe_at(index);

	return probe ? &probe->kind : NULL;
}

/* "6", "6.1" or "6.13.0-rc1". */
static bool is_version(const char *text)
{
	char after = text[strspn(text, "0123456789.")];

	return isdigit((unsigned char)text[0]) && (!after || after == '-');
}

static int check_argument(const struct capability_probe *probe, const char *argument,
			  struct lm_error *err)
{
	const struct lm_capability_kind *kind = &probe->kind;

	if (!kind->argument && argument)
		return LM_FAIL(err, -EINVAL, "the need '%s' takes nothing after a colon",
			       kind->name);
	if (kind->argument && (!argument || !argument[0]))
		return LM_FAIL(err, -EINVAL, "write this need as '%s:%s'", kind->name,
			       kind->argument);
	/* Any text compares as a version, and a misspelt one would skip its check everywhere. */
	if (argument && probe->versioned && !is_version(argument))
		return LM_FAIL(err, -EINVAL, "write a version such as '%s:6.1', not '%.80s'",
			       kind->name, argument);
	if (!argument || !probe->choices)
		return 0;
	for (const char *at = probe->choices; *at; at += *at == '|') {
		size_t length = strcspn(at, "|");

		if (strlen(argument) == length && strncmp(at, argument, length) == 0)
			return 0;
		at += length;
	}
	return LM_FAIL(err, -EINVAL, "unknown %s '%.80s'; it is one of %s", kind->name, argument,
		       probe->choices);
}

static const char *nearest_kind(const char *typed)
{
	const struct lm_capability_kind *kind;
	struct nearest nearest = { .typed = typed };

	for (size_t i = 0; (kind = lm_capability_kind_at(i)); i++)
		nearest_consider(&nearest, kind->name);
	return nearest.name;
}

int lm_capability_probe_find(const char *name, const struct capability_probe **probe,
			     struct lm_error *err)
{
	const char *colon = strchr(name, ':');
	char family[64];

	snprintf(family, sizeof(family), "%.*s", (int)strcspn(name, ":"), name);
	for (size_t i = 0; (*probe = probe_at(i)); i++) {
		if (strcmp(family, (*probe)->kind.name) == 0)
			return check_argument(*probe, colon ? colon + 1 : NULL, err);
	}
	return LM_FAIL(err, -EINVAL, "unknown need '%s'; the nearest is '%s'", family,
		       nearest_kind(family));
}

const struct lm_capability_kind *lm_capability_kind_find(const char *name)
{
	const struct capability_probe *probe;

	return lm_capability_probe_find(name, &probe, NULL) ? NULL : &probe->kind;
}

int lm_capabilities_new(struct lm_capabilities **capabilities, struct lm_error *err)
{
	*capabilities = calloc(1, sizeof(**capabilities));
	return *capabilities ? 0 : LM_FAIL_MEMORY(err);
}

int lm_capabilities_open(const struct lm_context *context,
			 const struct lm_capabilities_options *options,
			 struct lm_capabilities **capabilities, struct lm_error *err)
{
	AUTO(lm_capabilities) *set = NULL;
	struct lm_capabilities_options ours;
	struct survey *survey;
	int ret = lm_options_copy(&ours, sizeof(ours), options, err);

	if (!ret)
		ret = lm_capabilities_new(&set, err);
	if (ret)
		return ret;
	survey = &set->survey;
	*survey = (struct survey){ .context = context, .capabilities = set };
	ret = ours.cpus ? lm_cpu_map_copy(ours.cpus, &survey->cpus, err)
			: lm_cpu_map_allowed(context, &survey->cpus, err);
	if (!ret)
		ret = lm_processor_load(context, &survey->processor, err);
	if (!ret)
		ret = lm_topology_load(context, 0, &survey->topology, err);
	if (!ret)
		ret = lm_pmu_list_load(context, &survey->pmus, err);
	if (!ret)
		*capabilities = TAKE(set);
	return ret;
}

void lm_capabilities_free(struct lm_capabilities *capabilities)
{
	if (!capabilities)
		return;
	lm_cpu_map_free(capabilities->survey.cpus);
	lm_processor_free(capabilities->survey.processor);
	lm_topology_free(capabilities->survey.topology);
	lm_pmu_list_free(capabilities->survey.pmus);
	for (size_t i = 0; i < capabilities->count; i++)
		free(capabilities->known[i]);
	free(capabilities->known);
	free(capabilities);
}

static struct lm_capability **find_known(const struct lm_capabilities *capabilities,
					 const char *name)
{
	for (size_t i = 0; i < capabilities->count; i++) {
		if (strcmp(capabilities->known[i]->name, name) == 0)
			return &capabilities->known[i];
	}
	return NULL;
}

int lm_capabilities_set(struct lm_capabilities *capabilities,
			const struct lm_capability *capability, struct lm_error *err)
{
	const char *detail = capability->detail ?: "", *remedy = capability->remedy ?: "";
	struct lm_capability **slot = find_known(capabilities, capability->name);
	AUTOFREE struct lm_capability *copy = malloc(sizeof(*copy) + strlen(capability->name) +
						     strlen(detail) + strlen(remedy) + 3);
	char *text;

	if (copy && !slot)
		slot = lm_array_append(&capabilities->known, &capabilities->count,
				       &capabilities->capacity, sizeof(*slot));
	if (!copy || !slot)
		return LM_FAIL_MEMORY(err);
	copy->value = capability->value;
	copy->name = text = (char *)(copy + 1);
	copy->detail = text = stpcpy(text, capability->name) + 1;
	copy->remedy = text = stpcpy(text, detail) + 1;
	stpcpy(text, remedy);
	free(*slot);
	*slot = TAKE(copy);
	return 0;
}

static int probe_and_keep(struct lm_capabilities *capabilities,
			  const struct capability_probe *probe, const char *name,
			  struct lm_error *err)
{
	const char *colon = strchr(name, ':');
	struct finding finding = { .argument = colon ? colon + 1 : NULL };

	if (!probe->rests_on ||
	    lm_finding_rests_on(&capabilities->survey, &finding, probe->rests_on))
		probe->run(&capabilities->survey, &finding);
	return lm_capabilities_set(
		capabilities,
		&(struct lm_capability){ name, finding.value, finding.detail, finding.remedy },
		err);
}

int lm_capabilities_get(struct lm_capabilities *capabilities, const char *name,
			const struct lm_capability **capability, struct lm_error *err)
{
	const struct capability_probe *probe;
	int ret = lm_capability_probe_find(name, &probe, err);

	if (!ret && capabilities->survey.context && !find_known(capabilities, name))
		ret = probe_and_keep(capabilities, probe, name, err);
	if (ret)
		return ret;
	if (!find_known(capabilities, name))
		return LM_FAIL(err, -ENODATA, "nothing says whether that machine had '%s'", name);
	*capability = *find_known(capabilities, name);
	return 0;
}

const struct lm_capability *lm_capabilities_at(const struct lm_capabilities *capabilities,
					       size_t index)
{
	return index < capabilities->count ? capabilities->known[index] : NULL;
}

struct need_answer *lm_capabilities_answer(struct lm_capabilities *capabilities)
{
	return &capabilities->answer;
}

struct memory_trial *lm_capabilities_trial(struct lm_capabilities *capabilities)
{
	return &capabilities->trial;
}
