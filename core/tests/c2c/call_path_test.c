/* The call paths of code without frame pointers, as `perf c2c record --call-graph` records them. */
#include "language.h"
#include "support/generator.h"
#include "support/sampling.h"
#include "support/scratch.h"

#include <linesman/c2c.h>
#include <linesman/symbol.h>

#include <criterion/criterion.h>
#include <inttypes.h>
#include <string.h>

#define KERNEL 0xffffffff81000000
#define STACK_COPY 512

DEFINE_AUTO(lm_c2c);

static struct lm_error err;

static int add_as_hitm(void *c2c, const struct lm_record *record, struct lm_error *error)
{
	struct lm_record copy = *record;

	if (record->type == PERF_RECORD_SAMPLE)
		copy.sample.data_source =
			encode_data_source(VENDOR_SKYLAKE, false, SERVED_LOCAL_HITM, false);
	return lm_c2c_add(c2c, &copy, error);
}

/* Symbols, or else addresses, innermost first. */
static char *path_to(const struct lm_c2c_line *line)
{
	const struct lm_c2c_stack *stack;
	char *text = "";

	cr_assert(line && line->accesses[0]->stack_count == 1);
	stack = line->accesses[0]->stacks[0];
	for (size_t i = 0; i < stack->frame_count; i++)
		text = text_of("%s%s ", text,
			       stack->frames[i]->symbol
				       ?: text_of("%" PRIx64, stack->frames[i]->address));
	return text;
}

/* The path of a system call's sample that has two branch records of @branch_type. */
static char *path_with_branches(uint64_t branch_type)
{
	static const uint64_t chain[] = { PERF_CONTEXT_KERNEL, KERNEL, PERF_CONTEXT_USER, 0x110,
					  0xbad };
	static const struct perf_branch_entry branches[] = { { .from = 0x220, .to = 0x100 },
							     { .from = 0x330, .to = 0x200 } };
	const struct perf_event_attr attr = { .branch_sample_type = branch_type };
	LM_OPTIONS(lm_c2c_options, options, .call_graphs = true, .symfs = scratch_path("%s", ""));
	struct lm_record record = { .type = PERF_RECORD_SAMPLE };
	struct lm_recording *recording;
	AUTO(lm_c2c) *c2c = NULL;

	assert_ok(lm_recording_new(&recording, &err));
	assert_ok(lm_recording_add_event(keep(recording), &attr, "loads", &record.event, &err));
	record.sample = (struct lm_sample){ .event = record.event,
					    .misc = PERF_RECORD_MISC_KERNEL,
					    .ip = KERNEL,
					    .address = 64,
					    .callchain = chain,
					    .callchain_count = ARRAY_SIZE(chain),
					    .branches = branches,
					    .branch_count = ARRAY_SIZE(branches) };
	assert_ok(lm_c2c_new(fixture_context(), recording, &options, &c2c, &err));
	assert_ok(add_as_hitm(c2c, &record, &err) ?: lm_c2c_finish(c2c, &err));
	return path_to(lm_c2c_line(c2c, 0));
}

Test(c2c_call_path, the_cpus_call_stack_replaces_the_user_part_of_the_chain)
{
	cr_assert_str_eq(path_with_branches(PERF_SAMPLE_BRANCH_CALL_STACK),
			 "ffffffff81000000 110 220 330 ");
	cr_assert_str_eq(path_with_branches(PERF_SAMPLE_BRANCH_ANY), "ffffffff81000000 110 bad ");
}

__attribute__((noinline)) static void fault_in(char *page)
{
	write_pages(page, 1);
	__asm__ volatile(""); /* no tail call */
}

Test(c2c_call_path, a_copy_of_the_stack_is_unwound)
{
	struct sampling *sampling = sampling_new(
		live_context(), NULL, (struct lm_sampler_options){ .tracking = LM_TRACK_DATA });
	char *page = map_fresh_pages(1);
	const struct lm_c2c_range range = { (uintptr_t)page, 1, 0 };
	struct perf_event_attr attr = page_fault_attr();
	LM_OPTIONS(lm_c2c_options, options, .call_graphs = true, .no_source = true, .keep = &range,
		   .keep_count = 1);
	LM_OPTIONS(lm_sampler_event, event, .attr = &attr, .name = "faults");
	AUTO(lm_c2c) *c2c = NULL;

	if (!lm_unwind_registers())
		cr_skip_test("stacks are not unwound on this architecture");
	attr.size = sizeof(attr);
	attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr.sample_regs_user = lm_unwind_registers();
	attr.sample_stack_user = STACK_COPY;
	assert_ok(lm_sampler_add(sampling->sampler, &event, &err));
	assert_ok(lm_c2c_new(live_context(), sampling->recording, &options, &c2c, &err));
	sampling->sink = (struct lm_sink){ add_as_hitm, c2c };
	sampling_start(sampling);
	assert_ok(lm_sampler_drain(sampling->sampler, &err));
	fault_in(page);
	assert_ok(lm_sampler_finish(sampling->sampler, &err) ?: lm_c2c_finish(c2c, &err));
	assert_contains(path_to(lm_c2c_kept_line(c2c, 0)), "write_pages fault_in");
}
