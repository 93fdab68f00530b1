#include "record/collector.h"
#include "record/packer.h"
#include "support/scratch.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <sys/param.h>
#include <zstd.h>

#define SAMPLES 20000
#define SAMPLE_SIZE 32

/* Appends @bytes as one zstd stream, cut into records of @type without regard for what is in it. */
static void pack_compressed(struct lm_packer *file, uint32_t type, const void *bytes, size_t size)
{
	char *compressed = keep(malloc(ZSTD_compressBound(size)));
	size_t total = ZSTD_compress(compressed, ZSTD_compressBound(size), bytes, size, 1);

	for (size_t done = 0; done < total; done += 1001) {
		size_t piece = MIN(total - done, 1001);
		struct perf_event_header header = { type, 0, sizeof(header) + piece };
		size_t start = file->size;

		if (type == LM_RECORD_COMPRESSED2) {
			lm_pack_record_begin(file, type, 0);
			lm_pack_u64(file, piece);
			lm_pack_bytes(file, compressed + done, piece);
			lm_pack_record_end(file, start);
		} else {
			lm_pack_bytes(file, &header, sizeof(header));
			lm_pack_bytes(file, compressed + done, piece);
		}
	}
}

/* The samples of a pipe, less their last @missing bytes, compressed. */
static struct lm_packer compressed_pipe(uint32_t type, size_t missing)
{
	size_t size, start;
	char *plain = read_file(write_samples("plain.data", SAMPLES, true), &size);
	struct lm_packer file = { 0 };

	start = size - SAMPLES * SAMPLE_SIZE;
	lm_pack_bytes(&file, plain, start);
	pack_compressed(&file, type, plain + start, size - start - missing);
	return file;
}

static struct collected read_packed(struct lm_packer file)
{
	return collect(scratch_bytes("compressed.data", keep(file.data), file.size), false);
}

Test(record_compressed, records_may_straddle_compressed_records_of_either_kind)
{
	const uint32_t types[] = { LM_RECORD_COMPRESSED, LM_RECORD_COMPRESSED2 };

	for (int i = 0; i < 2; i++) {
		struct collected read = read_packed(compressed_pipe(types[i], 0));

		cr_assert(read.samples == SAMPLES && !*warnings_heard(), "%s", warnings_heard());
		cr_assert(lm_recording_flags(read.recording) & LM_RECORDING_COMPRESSED);
		assert_contains(read.text, "time=20000 pid=7 tid=7 ip=0x1000");
	}
}

Test(record_compressed, half_a_record_at_the_end_is_a_warning)
{
	cr_assert(read_packed(compressed_pipe(LM_RECORD_COMPRESSED2, 5)).samples == SAMPLES - 1);
	assert_contains(warnings_heard(), "compressed data is cut short at offset");
}

Test(record_compressed, a_corrupt_stream_is_a_warning)
{
	struct lm_packer file = compressed_pipe(LM_RECORD_COMPRESSED, 0);

	for (size_t i = 0; file.data && i + 4 <= file.size; i++)
		if (!memcmp(file.data + i, "\x28\xb5\x2f\xfd", 4)) /* zstd's magic */
			file.data[i] = 0;
	cr_assert(read_packed(file).samples == 0);
	assert_contains(warnings_heard(), "compressed data is corrupt at offset");
}

Test(record_compressed, growth_out_of_all_proportion_is_cut_off)
{
	const size_t size = 64 << 20;
	struct lm_packer file = compressed_pipe(LM_RECORD_COMPRESSED, SAMPLES * SAMPLE_SIZE);

	/* Records of an unknown type and of 0x7070 bytes. */
	pack_compressed(&file, LM_RECORD_COMPRESSED, memset(keep(malloc(size)), 0x70, size), size);
	cr_assert(lm_reader_summary(read_packed(file).reader)->unknown < size / 2 / 0x7070);
	assert_contains(warnings_heard(), "grows more than");
}

static int discard(void *user, const struct lm_record *record, struct lm_error *err)
{
	(void)user, (void)record, (void)err;
	return 0;
}

Test(record_compressed, more_than_can_be_put_in_order_is_refused)
{
	const size_t count = 1300000, words = SAMPLE_SIZE / sizeof(uint64_t);
	struct lm_packer file = compressed_pipe(LM_RECORD_COMPRESSED, SAMPLES * SAMPLE_SIZE);
	uint64_t *samples = keep(calloc(count, SAMPLE_SIZE));
	struct perf_event_header header = { PERF_RECORD_SAMPLE, 0, SAMPLE_SIZE };
	struct lm_reader *reader;
	struct lm_error err;

	for (size_t i = 0; i < count; i++) {
		memcpy(&samples[i * words], &header, sizeof(header));
		samples[(i + 1) * words - 1] = i + 1 < count ? 2 + i / 200 : 1; /* the time */
	}
	pack_compressed(&file, LM_RECORD_COMPRESSED, samples, count * SAMPLE_SIZE);
	assert_ok(lm_reader_open(live_context(),
				 scratch_bytes("big.data", keep(file.data), file.size), NULL,
				 &reader, &err));
	cr_assert_eq(lm_reader_read(reader, (struct lm_sink){ discard, NULL }, &err), -E2BIG);
	assert_contains(err.message, "too many records to put in time order");
	lm_reader_free(reader);
}
