#include "language.h"
#include "support/generator.h"
#include "support/run.h"
#include "support/scratch.h"

#include <linesman/c2c.h>

#include <criterion/criterion.h>
#include <string.h>

#define CODE 0x400000
#define DATA 0x600000

DEFINE_AUTO(lm_c2c);

static struct generator *begin(struct generated_machine machine)
{
	struct generator *generator = generator_open(scratch_path("perf.data"), &machine);

	generate_process(generator, 100, "app");
	GENERATE_MAPPING(generator, .pid = 100, .start = CODE, .size = 4096, .path = "/app",
			 .inode = 1, .executable = true);
	return generator;
}

static struct lm_c2c *aggregate(struct lm_c2c_options options)
{
	struct lm_error err;
	struct lm_c2c *c2c;

	options.size = sizeof(options);
	assert_ok(
		lm_c2c_read_file(live_context(), scratch_path("perf.data"), &options, &c2c, &err));
	return c2c;
}

#define AGGREGATE(...) aggregate((struct lm_c2c_options){ .size = 0, __VA_ARGS__ })

/* Two processes take turns to load, from the other's cache, and store. */
static void fight(struct generator *generator, uint64_t first, uint64_t second)
{
	for (int i = 0; i < 400; i++)
		GENERATE_ACCESS(generator, .pid = 100 + i % 2, .cpu = i % 2, .ip = CODE,
				.address = i % 2 ? second : first, .store = i % 4 > 1,
				.served = SERVED_LOCAL_HITM, .latency = 100);
}

static size_t line_count(const struct lm_c2c *c2c)
{
	size_t count = 0;

	while (lm_c2c_line(c2c, count))
		count++;
	return count;
}

Test(c2c_aggregate, shared_memory_at_two_addresses_is_one_line)
{
	struct generator *generator = begin((struct generated_machine){ 0 });

	generate_fork(generator, 100, 101);
	for (int i = 0; i < 2; i++)
		GENERATE_MAPPING(generator, .pid = 100 + i, .start = DATA + i * 0x10000,
				 .size = 4096, .path = "/SYSV00000000 (deleted)", .inode = 7,
				 .shared = true);
	fight(generator, DATA, DATA + 0x10000);
	generator_close(generator);

	AUTO(lm_c2c) *backed = AGGREGATE(.by_backing = true);
	AUTO(lm_c2c) *as_perf = AGGREGATE();

	cr_assert(line_count(backed) == 1 && line_count(as_perf) == 2);
	cr_assert(lm_c2c_line(backed, 0)->sharing == LM_C2C_TRUE_SHARING);
}

Test(c2c_aggregate, private_copies_of_a_forked_page_never_share)
{
	struct generator *generator = begin((struct generated_machine){ 0 });

	GENERATE_MAPPING(generator, .pid = 100, .start = DATA, .size = 4096, .path = "/app",
			 .offset = 4096, .inode = 1);
	generate_fork(generator, 100, 101);
	fight(generator, DATA, DATA);
	generator_close(generator);

	AUTO(lm_c2c) *backed = AGGREGATE(.by_backing = true);
	AUTO(lm_c2c) *as_perf = AGGREGATE();

	cr_assert(line_count(backed) == 2 && line_count(as_perf) == 1);
	cr_assert(lm_c2c_line(as_perf, 0)->sharing == LM_C2C_SHARING_UNKNOWN);
}

Test(c2c_aggregate, a_kept_range_has_its_detail_however_cold)
{
	struct generator *generator = begin((struct generated_machine){
		.nodes = { "0-3", "", "4-7" }, .physical_addresses = true });
	const struct lm_c2c_range range = { DATA + 60, 8, 100 };

	for (unsigned int i = 0; i < 30; i++)
		GENERATE_ACCESS(generator, .pid = 100, .tid = 100 + i % 2, .cpu = i % 2 * 5,
				.ip = CODE, .address = DATA + i % 3 * 64 + 8,
				.physical = PHYSICAL_ADDRESS(1, 8), .served = SERVED_L2,
				.latency = 10 + i % 2 * 10);
	generate_lost(generator, 3);
	generator_close(generator);

	AUTO(lm_c2c) *c2c = AGGREGATE(.keep = &range, .keep_count = 1);
	const struct lm_c2c_line *line = lm_c2c_kept_line(c2c, 1);
	const struct lm_c2c_access *access = line->accesses[0];
	const struct lm_c2c_totals *totals = lm_c2c_totals(c2c);

	cr_assert(!line_count(c2c) && !lm_c2c_kept_line(c2c, 2) && line->address == DATA + 64);
	cr_assert(line->rank == LM_C2C_UNLISTED && line->sharing == LM_C2C_NOT_CONTENDED);
	cr_assert(access->thread_count == 2 && access->threads[1]->reads == 5 &&
		  access->nodes[1]->id == 2 && line->placement->nodes[0] == 1);
	cr_assert(lm_c2c_mean_latency_from(line->stats, LM_C2C_FROM_L2) == 15);
	cr_assert(totals->lost == 3 && totals->too_short && totals->generated &&
		  totals->samples == 30);
}

Test(c2c_aggregate, the_line_size_is_the_recorded_one_and_can_be_doubled)
{
	struct generator *generator = begin((struct generated_machine){ .line_size = 128 });

	for (int i = 0; i < 4; i++)
		GENERATE_ACCESS(generator, .pid = 100, .address = DATA + i * 64,
				.served = SERVED_LOCAL_HITM);
	generator_close(generator);

	AUTO(lm_c2c) *single = AGGREGATE();
	AUTO(lm_c2c) *doubled = AGGREGATE(.double_line = true);

	cr_assert(line_count(single) == 2 && line_count(doubled) == 1);
	cr_assert(lm_c2c_line(doubled, 0)->accesses[3]->offset == 192);
}

Test(c2c_aggregate, coalescing_by_offset_alone_joins_the_instructions)
{
	struct generator *generator = begin((struct generated_machine){ 0 });

	for (int i = 0; i < 6; i++)
		GENERATE_ACCESS(generator, .pid = 100, .ip = CODE + i, .address = DATA + i % 2 * 8,
				.served = SERVED_LOCAL_HITM);
	generator_close(generator);

	AUTO(lm_c2c) *by_code = AGGREGATE();
	AUTO(lm_c2c) *by_offset = AGGREGATE(.coalesce = LM_C2C_BY_OFFSET);

	cr_assert_eq(lm_c2c_line(by_code, 0)->access_count, 6);
	cr_assert_eq(lm_c2c_line(by_offset, 0)->access_count, 2);
	cr_assert_eq(lm_c2c_line(by_offset, 0)->accesses[1]->reads, 3);
}

/* Of a recording whose samples all have @data_source; "" when it can show transfers. */
static char *blind_reason_on(enum vendor vendor, uint64_t data_source)
{
	struct generator *generator = begin((struct generated_machine){ .vendor = vendor });

	GENERATE_ACCESS(generator, .pid = 100, .address = DATA, .data_source = data_source);
	generator_close(generator);

	AUTO(lm_c2c) *c2c = AGGREGATE();

	return text_of("%s", lm_c2c_totals(c2c)->blind_reason ?: "");
}

static char *blind_reason_with(uint64_t data_source)
{
	return blind_reason_on(VENDOR_POWER, data_source);
}

Test(c2c_aggregate, a_program_without_one_slow_load_is_seen_to_have_no_transfer)
{
	cr_assert_str_empty(blind_reason_on(VENDOR_SKYLAKE, PERF_MEM_S(OP, STORE)));
}

Test(c2c_aggregate, every_kind_of_transfer_lists_and_ranks_its_line)
{
	const uint64_t hitm = PERF_MEM_S(OP, LOAD) | PERF_MEM_S(SNOOP, HITM);
	const uint64_t words[] = {
		hitm | PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, L2), /* POWER's */
		hitm | PERF_MEM_S(LVL, MISS) | PERF_MEM_S(LVL, L3), /* Lion Cove's */
		hitm | PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, L3),
		encode_data_source(VENDOR_NEOVERSE, false, SERVED_LOCAL_HITM, false),
	};
	struct generator *generator = begin((struct generated_machine){ 0 });

	for (size_t line = 0; line < ARRAY_SIZE(words); line++)
		for (size_t i = line; i < 10; i++)
			GENERATE_ACCESS(generator, .pid = 100, .address = DATA + 64 * line,
					.data_source = words[line]);
	generator_close(generator);

	AUTO(lm_c2c) *c2c = AGGREGATE();
	AUTO(lm_c2c) *local = AGGREGATE(.display = LM_C2C_DISPLAY_LOCAL);
	AUTO(lm_c2c) *remote = AGGREGATE(.display = LM_C2C_DISPLAY_REMOTE);

	cr_assert(line_count(c2c) == 4 && line_count(local) == 3 && line_count(remote) == 0);
	for (size_t line = 0; line < ARRAY_SIZE(words); line++)
		cr_expect_eq(lm_c2c_line(c2c, line)->metric, 10 - line);
	cr_expect_eq(lm_c2c_count(lm_c2c_totals(c2c)->stats, LM_C2C_TOT_HITM), 8);
}

/* The exact source of a HITM whose level is only a flag, as it is from IBS in Linux 6.1. */
static const char *source_of_flag(enum vendor vendor, uint64_t level)
{
	struct generator *generator = begin((struct generated_machine){ .vendor = vendor });
	enum lm_c2c_source source = 0;

	GENERATE_ACCESS(generator, .pid = 100, .address = DATA,
			.data_source = PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT) | level |
				       PERF_MEM_S(SNOOP, HITM));
	generator_close(generator);

	AUTO(lm_c2c) *c2c = AGGREGATE();
	const struct lm_c2c_stats *stats = lm_c2c_totals(c2c)->stats;

	cr_expect_eq(lm_c2c_count(stats, LM_C2C_RMT_HITM), 1, "perf's counter is kept");
	while (lm_c2c_source_name(source) && !lm_c2c_loads_from(stats, source))
		source++;
	return lm_c2c_source_name(source);
}

Test(c2c_aggregate, a_near_core_complex_is_local_without_a_hop_count)
{
	cr_expect_str_eq(source_of_flag(VENDOR_ZEN4, PERF_MEM_S(LVL, REM_CCE1)), "local_hitm");
	cr_expect_str_eq(source_of_flag(VENDOR_ZEN4, PERF_MEM_S(LVL, REM_CCE2)), "remote_hitm");
	cr_expect_str_eq(source_of_flag(VENDOR_POWER, PERF_MEM_S(LVL, REM_CCE1)), "remote_hitm");
}

Test(c2c_aggregate, a_store_of_an_e_core_is_a_store_whatever_it_calls_itself)
{
	struct generator *generator = begin((struct generated_machine){ .atom_stores = true });

	for (int i = 0; i < 300; i++)
		GENERATE_ACCESS(generator, .pid = 100, .address = DATA, .store = i % 3,
				.data_source = encode_data_source(VENDOR_SKYLAKE, false,
								  SERVED_LOCAL_HITM, false));
	generator_close(generator);

	AUTO(lm_c2c) *c2c = AGGREGATE();

	cr_expect_eq(lm_c2c_count(lm_c2c_totals(c2c)->stats, LM_C2C_STORE), 200);
	cr_expect_eq(lm_c2c_line(c2c, 0)->metric, 100);
}

/* Of a recording without a transfer on the first @cpus CPUs, of which 0 and 1 share an L2. */
static struct lm_c2c *quiet_on(unsigned int cpus)
{
	struct generator *generator =
		begin((struct generated_machine){ .line_size = 64, .shared_l2 = "0-1" });

	for (unsigned int i = 0; i < 300; i++)
		GENERATE_ACCESS(generator, .pid = 100, .tid = 100 + i % cpus, .cpu = i % cpus,
				.address = DATA);
	generator_close(generator);
	return AGGREGATE();
}

Test(c2c_aggregate, cores_behind_one_l2_are_not_given_a_clean_bill)
{
	AUTO(lm_c2c) *one = quiet_on(1);
	AUTO(lm_c2c) *two = quiet_on(2);
	AUTO(lm_c2c) *three = quiet_on(3);

	cr_expect(!lm_c2c_totals(one)->shared_l2);
	cr_expect_eq(lm_c2c_verdict(two)->doubt, LM_C2C_DOUBT_ONE_L2);
	cr_expect(lm_c2c_totals(three)->shared_l2 && !lm_c2c_verdict(three)->doubt);
}

/* One load in six hits a fill buffer, on any of @lines. The first of those has @hitms too. */
static enum lm_c2c_doubt doubt_on_fill_buffers(unsigned int cpus, unsigned int lines,
					       unsigned int hitms)
{
	struct generator *generator = begin((struct generated_machine){ 0 });
	unsigned int seed = 1;

	for (unsigned int i = 0; i < 12000; i++) {
		unsigned int cpu = i / 6 % cpus;
		enum served slow = i / 6 < hitms ? SERVED_LOCAL_HITM : SERVED_FILL_BUFFER;

		GENERATE_ACCESS(generator, .pid = 100, .tid = 100 + cpu, .cpu = cpu, .ip = CODE,
				.address = DATA + 64 * (rand_r(&seed) % lines) + 8 * cpu,
				.served = i % 6 ? SERVED_L1 : slow);
	}
	generator_close(generator);

	AUTO(lm_c2c) *c2c = AGGREGATE();

	return lm_c2c_verdict(c2c)->doubt;
}

Test(c2c_aggregate, lines_that_keep_missing_without_hitm_are_not_given_a_clean_bill)
{
	cr_expect_eq(doubt_on_fill_buffers(2, 1, 0), LM_C2C_DOUBT_REFILLS);
	cr_expect_eq(doubt_on_fill_buffers(4, 16, 0), LM_C2C_DOUBT_REFILLS);
	cr_expect_neq(doubt_on_fill_buffers(2, 1, 50), LM_C2C_DOUBT_REFILLS);
}

Test(c2c_aggregate, the_fill_buffer_hits_of_a_stream_leave_no_doubt)
{
	cr_expect_eq(doubt_on_fill_buffers(1, 1, 0), LM_C2C_NO_DOUBT);
	cr_expect_eq(doubt_on_fill_buffers(1, 100000, 0), LM_C2C_NO_DOUBT);
	cr_expect_eq(doubt_on_fill_buffers(2, 100000, 0), LM_C2C_NO_DOUBT);
	cr_expect_eq(doubt_on_fill_buffers(2, 512, 0), LM_C2C_NO_DOUBT);
}

Test(c2c_aggregate, samples_that_name_no_source_cannot_show_a_transfer)
{
	const uint64_t load = PERF_MEM_S(OP, LOAD), nowhere = PERF_MEM_S(LVL, NA);

	assert_contains(blind_reason_with(load | nowhere), "where it was served from");
	assert_contains(blind_reason_with(PERF_MEM_S(OP, NA) | nowhere), "a load or a store");
	assert_contains(blind_reason_with(PERF_MEM_S(OP, STORE) | nowhere), "only stores");
	cr_assert_str_empty(blind_reason_with(load | PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, L1)));
}

static int add(void *c2c, const struct lm_record *record, struct lm_error *err)
{
	return lm_c2c_add(c2c, record, err);
}

static char *describe(const struct lm_c2c *c2c)
{
	const struct lm_c2c_totals *totals = lm_c2c_totals(c2c);
	const struct lm_c2c_line *line;
	char *text = text_of("%f", lm_c2c_mean_latency(totals->stats, LM_C2C_LATENCY_LOAD));

	for (int counter = 0; lm_c2c_counter_name(counter); counter++)
		text = text_of("%s %lu/%lu", text,
			       (unsigned long)lm_c2c_count(totals->stats, counter),
			       (unsigned long)lm_c2c_count(totals->shared, counter));
	for (size_t rank = 0; (line = lm_c2c_line(c2c, rank)); rank++)
		text = text_of("%s\n%#lx %lu %lu", text, (unsigned long)line->address,
			       (unsigned long)lm_c2c_count(line->stats, LM_C2C_NR_ENTRIES),
			       (unsigned long)line->placement->changes);
	return text;
}

/*
 * A file's samples are mostly counted out of turn, and through caches. That must not show when
 * mappings change, or when there are more data sources than a cache holds.
 */
Test(c2c_aggregate, a_file_of_many_rounds_counts_as_its_records_fed_in_order_do)
{
	struct generator *generator =
		begin((struct generated_machine){ .physical_addresses = true });
	struct lm_reader *reader;
	struct lm_error err;
	uint64_t state = 1;

	for (unsigned int i = 0; i < 120000; i++) {
		uint64_t page = random_below(&state, 8), line = random_below(&state, 64);

		if (i % 17000 == 5000)
			GENERATE_MAPPING(generator, .pid = 100, .start = DATA + i / 34000 * 4096,
					 .size = 4096, .path = "/data", .inode = i, .shared = true);
		GENERATE_ACCESS(generator, .pid = 100, .cpu = random_below(&state, 3), .ip = CODE,
				.address = DATA + page * 4096 + line * 64,
				.physical = PHYSICAL_ADDRESS(0, random_below(&state, 2)),
				.served = line < 4 && i % 3 ? SERVED_LOCAL_HITM : SERVED_L1,
				.data_source = i % 16 ? 0 : random_below(&state, 1ULL << 40),
				.latency = random_below(&state, 1000));
	}
	generator_close(generator);

	AUTO(lm_c2c) *from_file = AGGREGATE();
	AUTO(lm_c2c) *fed = NULL;

	assert_ok(lm_reader_open(live_context(), scratch_path("perf.data"), NULL, &reader, &err) ?:
		  lm_c2c_new(live_context(), lm_reader_recording(reader), NULL, &fed, &err) ?:
		  lm_reader_read(reader, (struct lm_sink){ add, fed }, &err) ?: lm_c2c_finish(fed, &err));
	cr_assert(line_count(fed) > 32 && lm_c2c_count(lm_c2c_totals(fed)->stats, LM_C2C_NOMAP));
	cr_assert_str_eq(describe(from_file), describe(fed));
	cr_assert(lm_c2c_finish(fed, NULL) == -EINVAL &&
		  lm_c2c_add(fed, &(struct lm_record){ 0 }, NULL) == -EINVAL);
	lm_c2c_free(TAKE(fed));
	lm_reader_free(reader);
}

Test(c2c_aggregate, the_example_lists_a_line_and_its_accesses)
{
	struct generator *generator = begin((struct generated_machine){ 0 });
	struct run run;

	GENERATE_MAPPING(generator, .pid = 100, .start = DATA, .size = 4096,
			 .path = "/dev/shm/ring", .inode = 2, .shared = true);
	generate_fork(generator, 100, 101);
	fight(generator, DATA + 8, DATA + 8);
	generator_close(generator);
	run = RUN(build_path("examples/aggregate_file"), "perf.data");
	assert_status(run, 0);
	cr_assert_str_eq(run.out, "0x600000 100.0% true-sharing\n  +8 ?: 200 reads, 200 writes\n");
}
