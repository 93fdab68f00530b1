#include "check/run/needs.h"

#include "base/escape.h"
#include "base/memory.h"
#include "check/suite/metric_names.h"
#include "input/json_fields.h"

#include <string.h>

DEFINE_AUTO(lm_capabilities);

void capabilities_probe_all(struct lm_capabilities *capabilities)
{
	const struct lm_capability_kind *kind;
	const struct lm_capability *capability;

	for (size_t i = 0; (kind = lm_capability_kind_at(i)); i++) {
		if (!kind->argument)
			lm_capabilities_get(capabilities, kind->name, &capability, NULL);
	}
}

json_t *capabilities_to_json(const struct lm_capabilities *capabilities)
{
	const struct lm_capability *capability;
	json_t *object = json_object();

	for (size_t i = 0; (capability = lm_capabilities_at(capabilities, i)); i++) {
		const struct lm_capability_kind *kind = lm_capability_kind_find(capability->name);
		/* There can always be more of what is counted. */
		bool wanting = !capability->value || (kind && kind->counted);

		json_object_set_new(
			object, capability->name,
			json_pack("{s:b, s:o, s:o, s:o}", "available", capability->value != 0,
				  "value", json_measure(capability->value), "detail",
				  json_text(capability->detail), "remedy",
				  json_text(wanting && capability->remedy[0] ? capability->remedy
									     : NULL)));
	}
	return object;
}

int capabilities_from_json(json_t *object, struct lm_capabilities **capabilities,
			   struct lm_error *err)
{
	AUTO(lm_capabilities) *set = NULL;
	int ret = lm_capabilities_new(&set, err);
	const char *name;
	json_t *saved;

	json_object_foreach(object, name, saved) {
		struct lm_capability capability = {
			.name = name,
			.value = json_is_false(json_object_get(saved, "available"))
					 ? 0
					 : json_integer_value(json_object_get(saved, "value")),
			.detail = string_at(saved, "detail"),
			.remedy = string_at(saved, "remedy"),
		};

		/* Release 0.1.0 did not count them, and took a machine with one to have all four.
		 */
		if (capability.value && strcmp(capability.detail, "a watchpoint opens") == 0)
			capability.value = 4;
		ret = ret ?: lm_capabilities_set(set, &capability, err);
	}
	if (!ret)
		*capabilities = TAKE(set);
	return ret;
}

static json_t *need_missing(struct lm_capabilities *capabilities, const char *need)
{
	const struct lm_need_answer *answer;
	AUTOFREE char *subject = NULL;

	if (lm_capabilities_meet(capabilities, need, &answer, NULL) || answer->met)
		return NULL;
	subject = strncmp(need, "not ", 4) == 0 ? xasprintf("Machines without '%s'", need + 4)
						: xstrdup(answer->kind->subject);
	return json_pack("{s:o, s:o, s:o, s:o}", "need", json_text(need), "subject",
			 json_text(subject), "cause", json_text(answer->cause), "remedy",
			 json_text(answer->remedy[0] ? answer->remedy : NULL));
}

json_t *evidence_missing_need(struct lm_capabilities *capabilities, const struct check *check,
			      const char *evidence)
{
	bool inferred = strcmp(evidence, evidence_name(EVIDENCE_INFERRED)) == 0;
	json_t *missing;

	if (!inferred &&
	    (check->under_emulation || strcmp(evidence, evidence_name(EVIDENCE_TIMING)) != 0))
		return NULL;
	missing = need_missing(capabilities, "native");
	if (missing && inferred)
		json_object_set_new(missing, "subject",
				    json_string(lm_capability_kind_find("timer-source")->subject));
	return missing;
}

json_t *first_missing_need(struct lm_capabilities *capabilities, char *const *needs)
{
	json_t *first = NULL;

	/* All are asked, so that the results say of each whether the machine had it. */
	for (char *const *need = needs; need && *need; need++) {
		json_auto_t *missing = need_missing(capabilities, *need);

		first = first ?: TAKE(missing);
	}
	return first;
}

const char *first_unrecorded_need(struct lm_capabilities *capabilities, char *const *needs)
{
	const struct lm_need_answer *answer;

	while (needs && *needs && lm_capabilities_meet(capabilities, *needs, &answer, NULL) == 0)
		needs++;
	return needs ? *needs : NULL;
}

static void add_machine_values(struct lm_capabilities *capabilities, const struct claim_list *list,
			       json_t *metrics)
{
	for (const struct claim *claim = list->items; claim < list->items + list->count; claim++) {
		const char *name;

		json_decref(first_missing_need(capabilities, claim->needs));
		for (size_t i = 0; (name = expectation_name_at(claim->expectation, i)); i++) {
			const char *wanted = after_prefix(name, MACHINE_PREFIX);
			const struct lm_capability *capability;

			if (wanted &&
			    lm_capabilities_get(capabilities, wanted, &capability, NULL) == 0)
				json_object_set_new(metrics, name, json_measure(capability->value));
		}
	}
}

void check_add_machine_values(struct lm_capabilities *capabilities, const struct check *check,
			      json_t *metrics)
{
	add_machine_values(capabilities, &check->given, metrics);
	add_machine_values(capabilities, &check->expect, metrics);
}

json_t *check_missing_need(struct lm_capabilities *capabilities, const struct check *check)
{
	json_t *first = first_missing_need(capabilities, check->needs);

	if (first && check->evidence == EVIDENCE_HARDWARE &&
	    strncmp(string_at(first, "need"), "event:", 6) == 0)
		json_object_set_new(first, "subject",
				    json_string(lm_capability_kind_find("pmu")->subject));
	return first
		       ?: evidence_missing_need(capabilities, check,
						evidence_name(check->evidence) ?: "");
}

bool check_uses_perf_events(const struct check *check)
{
	const char *probe = check->probe->name;

	if (strcmp(probe, "synth") == 0)
		return strcmp(with_text(check->run.with, "emitted", "nothing"), "nothing") != 0;
	if (strcmp(probe, "none") != 0)
		return true;
	for (char **need = check->needs; check->run.launch.argv && need && *need; need++) {
		if (strcmp(*need, "perf-events") == 0)
			return true;
	}
	return false;
}

char *missing_need_reason(const json_t *missing)
{
	const char *remedy = string_at(missing, "remedy");

	return xasprintf("needs %s: %s%s%s", string_at(missing, "need"),
			 string_at(missing, "cause"), remedy[0] ? "; " : "", remedy);
}

json_t *requirement_judge(struct lm_capabilities *capabilities, const char *need)
{
	const struct lm_need_answer *answer;
	AUTOFREE char *reason = NULL;
	struct lm_error err;

	if (lm_capabilities_meet(capabilities, need, &answer, &err))
		reason = xstrdup(err.message);
	else if (!answer->met)
		reason = xasprintf("%s%s%s", answer->cause, answer->remedy[0] ? "; " : "",
				   answer->remedy);
	return json_pack("{s:o, s:b, s:o}", "need", json_text(need), "met", !reason, "reason",
			 json_text(reason));
}
