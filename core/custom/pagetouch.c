/* PAGETOUCH: where a program first touches its memory, and how much of it that maps. */
#include "custom/builtin.h"
#include "custom/call_site.h"
#include "language.h"

enum metric {
	BYTES,
	FAULTS,
};

static const struct lm_custom_metric metrics[] = {
	[BYTES] = { "mapped", "bytes" },
	[FAULTS] = { "faults", NULL },
};

/* Unlike page-faults, this event fires after the fault is served, when the page has a size. */
static int create(struct lm_custom_instance *instance, struct lm_error *err)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_PAGE_FAULTS_MIN,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	LM_OPTIONS(lm_sampler_event, event, .attr = &attr);

	lm_call_site_request(&attr);
	return lm_custom_add(instance, &event, err);
}

static int handle(struct lm_custom_instance *instance, const struct lm_record *record,
		  struct lm_error *err)
{
	const struct lm_sample *sample = &record->sample;
	int result;

	if (record->type != PERF_RECORD_SAMPLE)
		return 0;
	result = lm_custom_charge(instance, BYTES, sample->period * sample->data_page_size, sample,
				  err);
	return result ?: lm_custom_charge(instance, FAULTS, sample->period, sample, err);
}

const struct lm_custom_event lm_pagetouch_event = {
	.size = sizeof(struct lm_custom_event),
	.name = "PAGETOUCH",
	.description = "minor page faults and the size of the pages they hit, by call site",
	.scope = LM_CUSTOM_EXCLUSIVE,
	.metrics = metrics,
	.metric_count = ARRAY_SIZE(metrics),
	.create = create,
	.handle = handle,
};
