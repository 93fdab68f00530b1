#include "event/request.h"

#include "base/error.h"
#include "event/terms.h"

struct lm_event_entry *lm_request_append(const struct lm_event_request *request,
					 const struct perf_event_attr *attr)
{
	const struct lm_event event = {
		.name = request->typed,
		.attr = attr,
		.privilege_given = attr->exclude_user || attr->exclude_kernel,
	};

	return lm_event_list_append(request->list, &event);
}

int lm_request_name_variant(const struct lm_event_request *request, struct lm_event_entry *entry,
			    const char *pmu, const char *inside, struct lm_error *err)
{
	int ret;

	if (entry->named)
		return 0;
	if (pmu)
		ret = lm_event_entry_rename(entry, "%s/%s/", pmu, inside);
	else
		ret = lm_event_entry_rename(entry, "%s", inside);
	if (ret || lm_event_entry_add_to_name(entry, request->modifiers))
		return LM_FAIL_MEMORY(err);
	return 0;
}

int lm_request_add(const struct lm_event_request *request, const struct perf_event_attr *attr,
		   struct lm_error *err)
{
	struct lm_event_entry *entry = lm_request_append(request, attr);

	if (!entry)
		return LM_FAIL_MEMORY(err);
	return lm_terms_apply(entry, NULL, false, request->terms, err);
}
