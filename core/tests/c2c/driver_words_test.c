/* What the kernel's drivers made of each raw source code, as ci/check-stage has it from them. */
#include "language.h"
#include "support/generator.h"
#include "support/scratch.h"

#include <linesman/c2c.h>

#include <criterion/criterion.h>
#include <linux/perf_event.h>

struct row {
	const char *core, *code, *class;
	bool store;
	uint64_t word;
};

static struct row rows[512];
static size_t row_count;

static void read_rows(void)
{
	char *rest = read_file(source_path("ci/kernel/stage/codes.tsv"), NULL);

	for (char *line; (line = strsep(&rest, "\n"));) {
		const char *core = strsep(&line, "\t"), *op = strsep(&line, "\t");
		const char *code = strsep(&line, "\t"), *meant = strsep(&line, "\t");
		const char *instead = strsep(&line, "\t"), *word = strsep(&line, "\t");

		if (!word || !starts_with(word, "0x"))
			continue;
		cr_assert(row_count < ARRAY_SIZE(rows));
		rows[row_count++] = (struct row){ core, code, *instead == '-' ? meant : instead,
						  *op == 'w', strtoull(word, NULL, 16) };
	}
	cr_assert(row_count > 0);
}

TestSuite(driver_words, .init = read_rows);

Test(driver_words, each_load_has_the_class_that_its_vendor_meant)
{
	for (const struct row *row = rows; row < rows + row_count; row++) {
		const char *class = lm_c2c_source_name(lm_c2c_classify_exactly(row->word));

		cr_expect(row->store || strcmp(class, row->class) == 0, "%s's %s is %s, not %s",
			  row->core, row->code, class, row->class);
	}
}

/* The generator says nothing of the TLB, of blocked loads, or of a lock that is not held. */
static uint64_t essence(uint64_t data_source)
{
	union perf_mem_data_src word = { .val = data_source };

	word.mem_dtlb = word.mem_blk = word.mem_lock = 0;
	return word.val;
}

static bool driver_gives(const char *core, uint64_t word)
{
	for (const struct row *row = rows; row < rows + row_count; row++)
		if (strcmp(row->core, core) == 0 && essence(row->word) == essence(word))
			return true;
	return false;
}

Test(driver_words, the_generator_writes_only_words_that_the_driver_does)
{
	static const char *const cores[VENDOR_COUNT] = {
		[VENDOR_SKYLAKE] = "skylake",
		[VENDOR_SAPPHIRE_RAPIDS] = "golden-cove",
		[VENDOR_ZEN3] = "zen3",
		[VENDOR_ZEN4] = "zen4",
	};

	for (int vendor = 0; vendor < VENDOR_COUNT; vendor++) {
		for (int access = 0; cores[vendor] && access < 2 * SERVED_COUNT; access++) {
			uint64_t word = encode_data_source(vendor, access % 2, access / 2, false);

			cr_expect(driver_gives(cores[vendor], word), "%s, %s served %d: %#llx",
				  cores[vendor], access % 2 ? "store" : "load", access / 2,
				  (unsigned long long)word);
		}
	}
}
