/* Any text as an expectation. One that uses a metric without a value must never hold. */
#include "check/suite/expectation.h"
#include "base/memory.h"
#include "fuzz/support/fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	json_auto_t *metrics = json_pack("{s:i, s:f, s:i}", "a", 1, "b", 1e300, "truth.zero", 0);
	struct expectation *expectation;
	json_auto_t *judged = NULL;

	if (expectation_parse(fuzz_text(data, size), &expectation, NULL))
		return 0;
	judged = expectation_judge(expectation, metrics);
	if (json_object_get(judged, "undefined") && json_is_true(json_object_get(judged, "ok")))
		abort();
	free(expectation_describe(judged));
	expectation_free(expectation);
	return 0;
}
