/* AUX data as perf.data has it: AUXTRACE records, after the two that tell how to read them. */
#include "sample/memory_source.h"
#include "sample/sampler.h"

struct aux_reading {
	struct lm_sampler *sampler;
	size_t ring;
};

DEFINE_AUTO(lm_pmu_list);

/* The kernel changes the conversion under a sequence lock. */
static struct lm_time_conv_record read_time_conversion(const struct perf_event_mmap_page *page)
{
	struct lm_time_conv_record conversion;
	uint32_t sequence;

	do {
		/* Acquire, and the fence: the fields are read between the two looks at the lock. */
		sequence = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
		conversion = (struct lm_time_conv_record){ .shift = page->time_shift,
							   .multiplier = page->time_mult,
							   .zero = page->time_zero,
							   .cycles = page->time_cycles,
							   .mask = page->time_mask,
							   .has_zero = page->cap_user_time_zero,
							   .is_short = page->cap_user_time_short };
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (sequence != __atomic_load_n(&page->lock, __ATOMIC_RELAXED));
	return conversion;
}

static int announce_format(const struct lm_sampler *sampler, uint32_t type, struct lm_error *err)
{
	const uint64_t words[] = { type, true /* one AUX area for each CPU */ };
	struct lm_record info = { .type = LM_RECORD_AUXTRACE_INFO };
	AUTO(lm_pmu_list) *pmus = NULL;
	int result = lm_pmu_list_load(sampler->context, &pmus, err);
	struct lm_pmu *pmu;

	info.auxtrace_info = (struct lm_auxtrace_info_record){ .kind = LM_AUXTRACE_ARM_SPE,
							       .count = ARRAY_SIZE(words),
							       .words = words };
	for (size_t i = 0; !result && (pmu = lm_pmu_list_at(pmus, i)); i++)
		if (lm_pmu_type(pmu) == type && lm_pmu_is_spe(pmu))
			return lm_sink_deliver(sampler->sink, &info, err);
	return result;
}

int lm_sampler_announce_aux(struct lm_sampler *sampler, struct lm_error *err)
{
	struct lm_record conversion = { .type = LM_RECORD_TIME_CONV };
	const struct lm_sampled_event *event = sampler->events;
	int result = 0;

	while (!event->options.aux_size)
		event++;
	conversion.time_conv = read_time_conversion(sampler->rings[0].ring.control);
	if (conversion.time_conv.has_zero)
		result = lm_sink_deliver(sampler->sink, &conversion, err);
	else
		lm_context_warn(
			sampler->context,
			"the kernel cannot convert hardware time stamps, so samples from the "
			"AUX area will have no times");
	return result ?: announce_format(sampler, event->attr.type, err);
}

static int deliver_aux(void *user, struct lm_bytes bytes, uint64_t offset, struct lm_error *err)
{
	const struct aux_reading *reading = user;
	struct lm_sampler *sampler = reading->sampler;
	struct lm_record record = { .type = LM_RECORD_AUXTRACE };

	record.auxtrace = (struct lm_auxtrace_record){
		.payload = bytes,
		.offset = offset,
		.reference = sampler->totals.aux_bytes, /* readers need only that it differs */
		.index = (uint32_t)reading->ring,
		.tid = -1,
		.cpu = sampler->rings[reading->ring].cpu.number,
	};
	sampler->totals.aux_bytes += bytes.size;
	return lm_sink_deliver(sampler->sink, &record, err);
}

int lm_sampler_drain_aux(struct lm_sampler *sampler, size_t ring, struct lm_error *err)
{
	struct aux_reading reading = { .sampler = sampler, .ring = ring };

	return lm_ring_read_aux(&sampler->rings[ring].ring, deliver_aux, &reading, err);
}
