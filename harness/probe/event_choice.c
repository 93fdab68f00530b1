#include "probe/event_choice.h"

#include "base/memory.h"
#include "recorder/event_kind.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define PLANTED "mem:@"
#define ALTERNATIVE " or "

DEFINE_AUTO(lm_event_list);

/* Replaces the first object's name in *@text, which starts at @name, with its address. */
static int place_object(char **text, const char *name, const struct ground_truth *truth,
			struct lm_error *err)
{
	AUTOFREE char *old = *text;
	AUTOFREE char *wanted = xstrndup(name, strcspn(name, "+/:,}"));
	const struct truth_object *object = ground_truth_object(truth, wanted);
	char *rest = (char *)name + strlen(wanted);
	uint64_t offset = 0;

	*text = NULL;
	if (!object)
		return LM_FAIL(err, -EINVAL,
			       "the workload states no object '%s' before it is counted; it must "
			       "send `object %s ADDRESS SIZE` and then `begin`",
			       wanted, wanted);
	if (*rest == '+')
		offset = strtoull(rest + 1, &rest, strncmp(rest + 1, "0x", 2) == 0 ? 16 : 10);
	if (offset >= object->size)
		return LM_FAIL(err, -EINVAL,
			       "offset %" PRIu64 " is outside %s, which has %" PRIu64 " bytes",
			       offset, wanted, object->size);
	*text = xasprintf("%.*s0x%" PRIx64 "%s", (int)(name - 1 - old), old,
			  object->address + offset, rest);
	return 0;
}

static int parse_one(const struct lm_context *context, const char *start, size_t length,
		     const struct ground_truth *truth, struct lm_event_list **events,
		     struct lm_error *err)
{
	AUTOFREE char *text = xstrndup(start, length);
	AUTO(lm_event_list) *list = NULL;
	const char *planted;
	int ret = 0;

	while (!ret && (planted = strstr(text, PLANTED)))
		ret = place_object(&text, planted + strlen(PLANTED), truth, err);
	if (!ret)
		ret = lm_event_list_new(context, &list, err)
			      ?: lm_event_list_parse(list, text, err);
	if (!ret)
		*events = TAKE(list);
	return ret;
}

static bool opens_for_run(const struct measurement *measurement, const struct lm_event_list *events)
{
	const struct lm_event *event;
	bool opens = false;

	for (size_t i = 0; (event = lm_event_list_at(events, i)); i++) {
		if (!counts_on_any(event, measurement->cpus))
			continue;
		if (lm_event_try(measurement->context, event, NULL))
			return false;
		opens = true;
	}
	return opens;
}

int choose_events(const struct measurement *measurement, const char *text,
		  struct lm_event_list **events, struct lm_error *err)
{
	const struct lm_context *context = measurement->context;
	const struct ground_truth *truth = measurement->truth;

	for (const char *end; (end = strstr(text, ALTERNATIVE)); text = end + strlen(ALTERNATIVE)) {
		AUTO(lm_event_list) *list = NULL;

		if (!parse_one(context, text, end - text, truth, &list, NULL) &&
		    opens_for_run(measurement, list)) {
			*events = TAKE(list);
			return 0;
		}
	}
	return parse_one(context, text, strlen(text), truth, events, err);
}
