/* Any bytes as the results of a check or a benchmark: compared with themselves, and exported. */
#include "commands/compare/export.h"
#include "comparison/comparison.h"
#include "comparison/view.h"
#include "fuzz/support/fuzzing.h"

static void compare_with_itself(const struct result_table *table, enum comparison_mode mode)
{
	const struct comparison comparison = {
		.table = table, .mode = mode, .threshold = 0.05, .confidence = 0.95
	};
	json_auto_t *document = compare_sets(&comparison);
	json_auto_t *view = comparison_view(document);
	AUTOFREE char *text = NULL;
	size_t length;
	FILE *out = xmemstream(&text, &length);

	print_comparison(out, view);
	fclose(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	enum comparison_mode mode = size % (COMPARE_FLEET + 1);
	char *path = (char *)fuzz_file("results.json", data, size);
	AUTO(result_table) *table = NULL;
	struct lm_error err;

	if (result_table_load((char *[]){ path, path, path }, 2 + size % 2, &table, &err))
		return 0;
	compare_with_itself(table, mode);
	json_decref(export_bencher(table));
	json_decref(export_github(table, size % 2));
	return 0;
}
