#include "decode/spe.h"
#include "sample/sampler.h"
#include "spe/packets.h"
#include "support/generator.h"
#include "support/machines.h"
#include "support/peer.h"
#include "support/run.h"
#include "support/sampling.h"
#include "support/scratch.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

#define SPE_TYPE 9
#define CODE 0x400000
#define DATA 0x500000
#define SECOND 1000000000
#define SAMPLE_LIMIT 512

static struct lm_error err;
static struct lm_recording *recording;
static struct lm_writer *writer;
static uint64_t stream_offsets[2];

static struct lm_sample samples[SAMPLE_LIMIT]; /* the latest, in a ring */
static size_t sample_count;

static void write_record(struct lm_record record)
{
	assert_ok(lm_sink_deliver(lm_writer_sink(writer), &record, &err));
}

/* A tick is 2.5 ns, and tick 0 is at one second. */
static void describe_arm_machine(struct lm_recording *header, const char *midr)
{
	assert_ok(lm_recording_describe_machine(header, live_context(), 0, &err));
	lm_recording_set_text(header, LM_RECORDING_ARCHITECTURE, "aarch64", &err);
	lm_recording_set_text(header, LM_RECORDING_CPU_ID, midr, &err);
	lm_recording_add_pmu(header, SPE_TYPE + 100, "arm_spe_0", &err);
	lm_recording_add_flags(header, LM_RECORDING_AUXTRACE);
	assert_ok(lm_writer_open(scratch_path("perf.data"), header, NULL, &writer, &err));
	keep(writer);
	write_record((struct lm_record){
		.type = LM_RECORD_TIME_CONV,
		.time_conv = { .shift = 2, .multiplier = 10, .zero = SECOND, .has_zero = 1 } });
}

/* Process 100 has threads 100 and 101. */
static void begin_file(const char *midr)
{
	const uint64_t words[] = { SPE_TYPE + 100, true };
	struct perf_event_attr attr = { .type = SPE_TYPE + 100,
					.sample_period = 1024,
					.sample_id_all = 1,
					.context_switch = 1,
					.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
						       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
						       PERF_SAMPLE_IDENTIFIER |
						       PERF_SAMPLE_DATA_SRC |
						       PERF_SAMPLE_PHYS_ADDR };
	const struct lm_record_event *event;

	assert_ok(lm_recording_new(&recording, &err));
	assert_ok(lm_recording_add_event(keep(recording), &attr, "arm_spe_0//", &event, &err));
	lm_recording_add_id(recording, event, 1, &err);
	describe_arm_machine(recording, midr);
	write_record((struct lm_record){ .type = LM_RECORD_AUXTRACE_INFO,
					 .auxtrace_info = { LM_AUXTRACE_ARM_SPE, 2, words } });
	for (int tid = 100; tid <= 101; tid++)
		write_record((struct lm_record){ .type = PERF_RECORD_COMM,
						 .comm = { 100, tid, "app" } });
	for (int data = 0; data <= 1; data++)
		write_record((struct lm_record){
			.type = PERF_RECORD_MMAP2,
			.misc = PERF_RECORD_MISC_USER | (data ? PERF_RECORD_MISC_MMAP_DATA : 0),
			.mmap = { 100, 100, data ? DATA : CODE, 0x10000, .path = "//anon",
				  .protection = PROT_READ | (data ? PROT_WRITE : PROT_EXEC),
				  .flags = MAP_PRIVATE } });
}

static void switch_to(int cpu, int tid, uint64_t ticks)
{
	write_record(
		(struct lm_record){ .type = PERF_RECORD_SWITCH_CPU_WIDE,
				    .misc = PERF_RECORD_MISC_SWITCH_OUT,
				    .sample_id = { .cpu = cpu, .time = SECOND + ticks * 10 / 4 },
				    .context_switch = { 100, tid } });
}

static void write_block(int cpu, const uint8_t *bytes, size_t size)
{
	write_record((struct lm_record){ .type = LM_RECORD_AUXTRACE,
					 .auxtrace = { .payload = { bytes, size },
						       .offset = stream_offsets[cpu],
						       .index = (uint32_t)cpu,
						       .tid = -1,
						       .cpu = cpu } });
	stream_offsets[cpu] += size;
}

static int collect(void *user, const struct lm_record *record, struct lm_error *error)
{
	(void)user, (void)error;
	if (record->type == PERF_RECORD_SAMPLE)
		samples[sample_count++ % SAMPLE_LIMIT] = record->sample;
	return 0;
}

/* Returns how many samples were delivered before the end of the file. */
static size_t decode_file_with(size_t slack)
{
	struct lm_spe_decoder *decoder;
	struct lm_reader *reader;
	size_t early;

	if (writer)
		assert_ok(lm_writer_finish(TAKE(writer), &err));
	assert_ok(lm_reader_open(live_context(), scratch_path("perf.data"), NULL, &reader, &err));
	cr_assert(lm_spe_is_recorded(lm_reader_recording(reader)));
	lm_spe_decoder_new(live_context(), lm_reader_recording(reader),
			   (struct lm_sink){ .deliver = collect }, &decoder, &err);
	lm_spe_decoder_set_slack(decoder, slack);
	sample_count = 0;
	assert_ok(lm_reader_read(reader, lm_spe_decoder_sink(decoder), &err));
	early = sample_count;
	assert_ok(lm_spe_decoder_finish(decoder, &err));
	lm_spe_decoder_free(decoder);
	lm_reader_free(reader);
	return early;
}

static void decode_file(void)
{
	decode_file_with((size_t)1 << 20);
}

static void write_operation(int cpu, struct sampled_operation operation)
{
	struct packets packets = { 0 };

	put_operation(&packets, operation);
	write_block(cpu, packets.bytes, roundup(packets.size, sizeof(uint64_t)));
}

static struct sampled_operation random_operation(uint64_t *seed, uint64_t ticks)
{
	static const uint8_t sources[] = { 0x0, 0x8, 0x9, 0xa, 0xb, 0xc, 0xd, 0xe };
	uint64_t half = random_below(seed, 8) ? 0 : UINT64_C(0xffff8) << 44;

	return (struct sampled_operation){
		.kind = random_below(seed, 3),
		.ip = half + CODE + 4 * random_below(seed, 16),
		.address = half + DATA + 8 * random_below(seed, 32),
		.physical_address = 0x80000000 + random_below(seed, 4096),
		.ticks = ticks,
		.latency = (uint16_t)(1 + random_below(seed, 4095)),
		.events = (uint16_t)(random_below(seed, 2048) & 0x73c),
		.source = sources[random_below(seed, sizeof(sources))],
	};
}

/* The threads swap CPUs halfway, and all the AUX data comes only after that. */
static void write_two_cpus(const char *midr)
{
	uint64_t seed = 1;

	begin_file(midr);
	for (int cpu = 0; cpu < 2; cpu++) {
		switch_to(cpu, 100 + cpu, 40);
		switch_to(cpu, 101 - cpu, 10040);
	}
	for (int cpu = 0; cpu < 2; cpu++) {
		struct packets packets = { 0 };

		for (uint64_t i = 1; i <= 200; i++)
			put_operation(&packets, random_operation(&seed, 100 * i + 10 * cpu));
		stream_offsets[cpu] = 0;
		write_block(cpu, packets.bytes, packets.size);
	}
	decode_file();
}

static const char *describe(uint64_t pid, uint64_t tid, uint64_t time, uint64_t address,
			    uint64_t source, uint64_t weight, uint64_t ip, uint64_t physical)
{
	return text_of("%" PRIu64 "/%" PRIu64 " at %" PRIu64 ": %" PRIx64 " (%" PRIx64
		       ") source %" PRIx64 " weight %" PRIu64 " ip %" PRIx64,
		       pid, tid, time, address, physical, source, weight, ip);
}

/* A line is "PID/TID SECONDS.NANOSECONDS: ADDRESS SOURCE |...words... WEIGHT IP PHYSICAL". */
static const char *describe_perf_line(char *line)
{
	uint64_t head[6], tail[3];
	char *at = line;

	for (size_t i = 0; i < 6; i++)
		head[i] = strtoull(at + (i > 0), &at, i < 4 ? 10 : 16);
	for (size_t i = 3; i-- > 0;) {
		for (at = line + strlen(line); at[-1] == ' '; at--)
			at[-1] = '\0';
		at = strrchr(line, ' ');
		tail[i] = strtoull(at, NULL, i ? 16 : 10);
		*at = '\0';
	}
	return describe(head[0], head[1], head[2] * SECOND + head[3], head[4], head[5], tail[0],
			tail[1], tail[2]);
}

static void assert_perf_decodes_alike(void)
{
	struct run perf = RUN("perf", "script", "--itrace=M", "--ns", "-F",
			      "pid,tid,time,addr,data_src,weight,ip,phys_addr");
	size_t index = 0;

	assert_status(perf, 0);
	for (char *rest = perf.out, *line; (line = strsep(&rest, "\n")) && *line; index++) {
		const struct lm_sample *ours = &samples[index];
		const char *theirs = describe_perf_line(line);
		const char *mine =
			describe(ours->pid, ours->tid, ours->time, ours->address, ours->data_source,
				 ours->weight, ours->ip, ours->physical_address);

		if (strcmp(mine, theirs) != 0)
			cr_assert_fail("sample %zu:\nours %s\nperf %s", index, mine, theirs);
	}
	cr_assert(index == sample_count && index > 200, "perf has %zu of %zu", index, sample_count);
}

/* Versions of perf after 6.1 encode the same packets in more detail. */
Test(spe, samples_equal_perfs_on_a_neoverse_and_on_an_unknown_core)
{
	need_perf_6_1();
	write_two_cpus(NEOVERSE_N1);
	assert_perf_decodes_alike();
	write_two_cpus("0x00000000460f0010");
	assert_perf_decodes_alike();
}

Test(spe, late_data_is_placed_in_time_and_given_the_thread_that_ran_then)
{
	size_t wrong = 0;

	write_two_cpus(NEOVERSE_N1);
	for (size_t i = 0; i < sample_count; i++) {
		bool swapped = samples[i].time > SECOND + 25100;

		wrong +=
			samples[i].pid != 100 || samples[i].tid != 100 + (samples[i].cpu ^ swapped);
		wrong += i && samples[i].time < samples[i - 1].time;
		wrong += (samples[i].misc == PERF_RECORD_MISC_KERNEL) != samples[i].ip >> 63;
	}
	cr_assert(sample_count > 200 && wrong == 0 && !*warnings_heard());
}

Test(spe, c2c_report_counts_the_peer_hits)
{
	size_t peers = 0;
	json_t *report;

	write_two_cpus(NEOVERSE_N1);
	for (size_t i = 0; i < sample_count; i++)
		peers += (samples[i].data_source & PERF_MEM_S(SNOOPX, PEER)) != 0;
	report = parse_json(LINESMAN("c2c", "report", "--json").out);
	cr_assert(peers > 0 &&
		  json_integer_value(json_at(report, "totals/tot_peer")) == (long)peers);
	cr_assert(json_array_size(json_at(report, "lines")) >= 4);
}

Test(spe, a_record_may_span_blocks_name_its_thread_carry_a_tag_and_lack_a_time)
{
	struct packets packets = { 0 };

	begin_file(NEOVERSE_N1);
	put_packet(&packets, 0x21, 0); /* counter 8, which is not counter 0 */
	put_packet(&packets, 0x98, 999);
	put_packet(&packets, 0x5f, 0); /* of some later revision */
	put_operation(&packets, (struct sampled_operation){ .address = UINT64_C(0x2a) << 56 | DATA,
							    .context = 101,
							    .latency = 55 });
	write_block(0, packets.bytes, 16);
	write_block(0, packets.bytes + 16, packets.size - 16);
	decode_file();
	cr_assert(sample_count == 1 && samples[0].address == DATA && samples[0].weight == 55);
	cr_assert(samples[0].pid == 100 && samples[0].tid == 101 && !*warnings_heard());
}

Test(spe, damage_costs_only_the_records_it_touches)
{
	struct packets packets = { 0 };
	struct sampled_operation load = { .address = DATA, .ticks = 1 };

	begin_file(NEOVERSE_N1);
	put_packet(&packets, 0x05, 0);
	for (int i = 0; i < 3; i++)
		put_operation(&packets, load);
	write_block(0, packets.bytes, (packets.size - 20) & ~7U);
	stream_offsets[0] += 4096;
	packets.size = 0;
	put_operation(&packets, load);
	write_block(0, packets.bytes, packets.size);
	decode_file();
	cr_assert(sample_count == 2 && samples[0].tid == -1);
	assert_contains(warnings_heard(), "2 SPE records are damaged");
}

Test(spe, a_thread_id_of_another_pid_namespace_gives_way_to_the_switches)
{
	begin_file(NEOVERSE_N1);
	switch_to(0, 101, 4);
	write_operation(0, (struct sampled_operation){ .context = 987654, .ticks = 8 });
	write_operation(0, (struct sampled_operation){ .context = 100, .ticks = 12 });
	decode_file();
	cr_assert(sample_count == 2 && samples[0].pid == 100 && samples[0].tid == 101 &&
		  samples[1].tid == 100);
}

Test(spe, a_code_means_what_the_cores_designer_chose)
{
	static const struct {
		const char *midr;
		uint8_t source;
		bool peer;
	} cases[] = {
		{ NEOVERSE_N1, 0x9, true },   { NEOVERSE_N1, 0x0, false },
		{ "0xc00fac40", 0x0, true },  { "0xc00fac40", 0x9, false },
		{ "0xc00fac30", 0x0, false }, { "0xc00fac30", 0x9, false },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		begin_file(cases[i].midr);
		write_operation(0, (struct sampled_operation){ .source = cases[i].source });
		decode_file();
		cr_assert_eq(!!(samples[0].data_source & PERF_MEM_S(SNOOPX, PEER)), cases[i].peer,
			     "case %zu", i);
	}
}

/* CPU 1 is quiet: its one sample, from before its last switch, comes when the queue has moved on.
 */
Test(spe, a_long_recording_is_not_held_whole_and_a_straggler_gets_no_wrong_thread)
{
	const size_t count = 20000, slack = 256 << 10;
	size_t early, strays = 0;

	begin_file(NEOVERSE_N1);
	switch_to(0, 100, 4);
	switch_to(1, 100, 4);
	switch_to(1, 101, 12);
	for (size_t i = 0; i < count; i++) {
		write_operation(0, (struct sampled_operation){ .ticks = 16 + i });
		if (i % 100 == 0)
			write_record((struct lm_record){ .type = LM_RECORD_FINISHED_ROUND });
	}
	write_operation(1, (struct sampled_operation){ .ticks = 8 });
	early = decode_file_with(slack);
	cr_assert(sample_count == count + 1 && count - early < slack / 64, "%zu early", early);
	assert_contains(warnings_heard(), "1 SPE samples came too late");
	decode_file_with(0);
	for (size_t i = 0; i < SAMPLE_LIMIT; i++)
		strays += samples[i].tid != (samples[i].cpu ? -1 : 100);
	cr_assert(strays == 0 && samples[count % SAMPLE_LIMIT].cpu == 1);
}

/* No event here has an AUX area, so the test lends the open sampler one, and fills it. */
Test(spe, the_samplers_aux_data_makes_a_file_that_we_and_perf_decode)
{
	struct perf_event_attr attr = page_fault_attr();
	LM_OPTIONS(lm_sampler_event, event, .attr = &attr);
	struct packets packets = { 0 };
	struct sampling *sampling;
	struct lm_sampler *sampler;
	struct lm_ring *ring;

	write_fixture_machine(FIXTURE_NEOVERSE_N1);
	write_pmu_file("arm_spe_0/type", "1");
	sampling = sampling_new(fixture_context(), (char *[]){ "true", NULL },
				(struct lm_sampler_options){ .start_disabled = true });
	sampler = sampling->sampler;
	lm_sampler_add(sampler, &event, &err);
	sampler->has_aux = true;
	assert_ok(lm_sampler_open(sampler, &err));
	sampler->events[0].options.aux_size = sizeof(packets.bytes);
	for (uint64_t i = 1; i <= 5; i++)
		put_operation(&packets,
			      (struct sampled_operation){
				      .ip = CODE, .address = DATA, .ticks = i, .source = 0x9 });
	ring = &sampler->rings[0].ring;
	ring->aux = packets.bytes;
	ring->aux_size = sizeof(packets.bytes);
	ring->control->aux_head = packets.size;
	describe_arm_machine(sampling->recording, NEOVERSE_N1);
	assert_ok(lm_sampler_run(sampler, lm_writer_sink(writer), &err));
	decode_file();
	cr_assert(sample_count == 5 && lm_sampler_totals(sampler)->aux_bytes == packets.size);
	need_program("perf");
	assert_contains(RUN("perf", "script", "--itrace=M", "-F", "addr").out, "500000");
}
