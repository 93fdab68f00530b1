/* Any bytes as the results of a check or a benchmark: compared with themselves, and exported. */
#include "commands/compare/export.h"
#include "comparison/comparison.h"
#include "comparison/view.h"
#include "fuzz/support/fuzzing.h"

static void compare_with_itself(struct result_set *set, enum comparison_mode mode)
{
	struct result_set *sets[] = { set, set, set };
	const struct comparison comparison = { .sets = sets,
					       .count = mode == COMPARE_PAIR ? 2 : 3,
					       .mode = mode,
					       .threshold = 0.05,
					       .confidence = 0.95 };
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
	static const enum comparison_mode modes[] = { COMPARE_PAIR, COMPARE_TREND, COMPARE_FLEET };
	AUTO(result_set) *set = NULL;
	struct lm_error err;

	if (result_set_load(fuzz_file("results.json", data, size), &set, &err))
		return 0;
	compare_with_itself(set, modes[size % ARRAY_SIZE(modes)]);
	json_decref(export_bencher(set));
	json_decref(export_github(set, size % 2));
	return 0;
}
