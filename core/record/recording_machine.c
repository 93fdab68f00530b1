/* Fills a recording's header from the machine that it is made on. */
#include "record/recording.h"
#include "unmeasured.h"

#include <sys/utsname.h>

DEFINE_AUTO(lm_processor);
DEFINE_AUTO(lm_pmu_list);

static int describe_texts(struct lm_recording *recording, const struct lm_processor *processor,
			  struct lm_error *err)
{
	static const char version[] = "linesman " LM_VERSION;
	struct utsname system = { 0 };
	const char *const texts[] = {
		[LM_RECORDING_HOSTNAME] =
			processor_is_staged(processor) ? GENERATED_HOST : system.nodename,
		[LM_RECORDING_KERNEL_RELEASE] = system.release,
		[LM_RECORDING_TOOL_VERSION] = version,
		[LM_RECORDING_ARCHITECTURE] = processor->architecture,
		[LM_RECORDING_CPU_NAME] = processor->name,
		[LM_RECORDING_CPU_ID] = processor->id,
	};
	int ret = 0;

	uname(&system);
	for (size_t i = 0; !ret && i < ARRAY_SIZE(texts); i++)
		ret = lm_recording_set_text(recording, i, texts[i], err);
	return ret;
}

static int describe_pmus(struct lm_recording *recording, const struct lm_context *context,
			 struct lm_error *err)
{
	AUTO(lm_pmu_list) *pmus = NULL;
	int ret = lm_pmu_list_load(context, &pmus, err);

	for (size_t i = 0; !ret && lm_pmu_list_at(pmus, i); i++) {
		const struct lm_pmu *pmu = lm_pmu_list_at(pmus, i);

		ret = lm_recording_add_pmu(recording, lm_pmu_type(pmu), lm_pmu_name(pmu), err);
	}
	return ret;
}

int lm_recording_describe_machine(struct lm_recording *recording, const struct lm_context *context,
				  unsigned int topology_parts, struct lm_error *err)
{
	AUTO(lm_processor) *processor = NULL;
	struct lm_topology *topology;
	int ret = lm_processor_load(context, &processor, err);

	ret = ret ?: describe_texts(recording, processor, err);
	ret = ret ?: describe_pmus(recording, context, err);
	ret = ret ?: lm_topology_load(context, topology_parts, &topology, err);
	if (!ret)
		lm_recording_take_topology(recording, topology);
	return ret;
}
