#include "c2c/passes/call_path.h"

#include "c2c/passes/count.h"

#include <string.h>
#include <sys/utsname.h>

/* perf's limit, and the kernel's default. */
#define UNWOUND_DEPTH 127

/* Makes the code at @ip the caller of the path so far. */
static int add_frame(struct lm_c2c *c2c, struct lm_observation *seen, unsigned int mode,
		     uint64_t ip)
{
	const struct lm_mapping *code = lm_resolver_find(c2c->resolver, mode, seen->pid, ip);
	struct lm_frame key = { lm_c2c_site(c2c, code, ip, mode == PERF_RECORD_MISC_KERNEL),
				seen->frame };
	const struct lm_frame *frame = key.site ? lm_table_add(&c2c->frames, &key) : NULL;

	if (!frame)
		return -ENOMEM;
	seen->frame = frame - (struct lm_frame *)c2c->frames.entries + 1;
	return 0;
}

static unsigned int mode_after(uint64_t marker)
{
	if (marker == (uint64_t)PERF_CONTEXT_KERNEL)
		return PERF_RECORD_MISC_KERNEL;
	return marker == (uint64_t)PERF_CONTEXT_USER ? PERF_RECORD_MISC_USER
						     : PERF_RECORD_MISC_HYPERVISOR;
}

/* The kernel's chain, up to @user_frames of its user part. */
static int follow_chain(struct lm_c2c *c2c, const struct lm_sample *sample,
			struct lm_observation *seen, size_t user_frames)
{
	unsigned int mode = seen->cpumode;

	for (uint64_t i = 0; i < sample->callchain_count; i++) {
		uint64_t ip = sample->callchain[i];

		if (ip >= (uint64_t)PERF_CONTEXT_MAX)
			mode = mode_after(ip);
		else if (mode == PERF_RECORD_MISC_USER && user_frames-- == 0)
			break;
		else if (add_frame(c2c, seen, mode, ip))
			return -ENOMEM;
	}
	return 0;
}

static bool has_hardware_call_stack(const struct lm_sample *sample)
{
	return sample->branch_count && sample->event &&
	       sample->event->attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

/* Its entries are the calls that have not returned, the latest first. */
static int follow_hardware_call_stack(struct lm_c2c *c2c, const struct lm_sample *sample,
				      struct lm_observation *seen)
{
	int result = follow_chain(c2c, sample, seen, 1);

	for (uint64_t i = 0; !result && i < sample->branch_count; i++)
		result = add_frame(c2c, seen, PERF_RECORD_MISC_USER, sample->branches[i].from);
	return result;
}

static int follow_copied_stack(struct lm_c2c *c2c, const struct lm_sample *sample,
			       struct lm_observation *seen)
{
	uint64_t chain[UNWOUND_DEPTH];
	size_t depth = lm_resolver_unwind(c2c->resolver, sample, chain, UNWOUND_DEPTH);
	int result = follow_chain(c2c, sample, seen, depth ? 0 : SIZE_MAX);

	for (size_t i = 0; !result && i < depth; i++)
		result = add_frame(c2c, seen, PERF_RECORD_MISC_USER, chain[i]);
	return result;
}

bool lm_c2c_can_unwind(const struct lm_recording *recording)
{
	const char *architecture = lm_recording_text(recording, LM_RECORDING_ARCHITECTURE);
	struct utsname here;

	return !architecture || (!uname(&here) && !strcmp(architecture, here.machine));
}

int lm_c2c_trace_call_path(struct lm_c2c *c2c, const struct lm_sample *sample,
			   struct lm_observation *seen)
{
	if (lm_c2c_is_inferred(c2c))
		return follow_chain(c2c, sample, seen, SIZE_MAX);
	if (!c2c->options.call_graphs)
		return 0;
	if (has_hardware_call_stack(sample))
		return follow_hardware_call_stack(c2c, sample, seen);
	if (sample->user_stack.size && c2c->unwinds)
		return follow_copied_stack(c2c, sample, seen);
	return follow_chain(c2c, sample, seen, SIZE_MAX);
}
