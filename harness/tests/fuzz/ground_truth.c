/* Any bytes as what a workload said of itself. */
#include "recorder/ground_truth.h"
#include "fuzz/support/fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct ground_truth *truth;
	struct lm_error err;

	if (ground_truth_load(fuzz_file("truth.txt", data, size), &truth, &err))
		return 0;
	ground_truth_object(truth, "line");
	ground_truth_value(truth, "rounds");
	ground_truth_free(truth);
	return 0;
}
