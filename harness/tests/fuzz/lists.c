/* Any bytes as a file of known failures, of events to expand, and of benchmark cases. */
#include "check/results/known.h"
#include "commands/bench/catalogue.h"
#include "commands/events/expansion.h"
#include "fuzz/support/fuzzing.h"

#include <errno.h>

/* A few qualifiers have a great many subsets. */
#define NAME_LIMIT 100

static struct lm_event_stock *stock;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static const struct lm_qualifier qualifiers[] = { { "A", "" }, { "B", "" }, { "C", "" } };
	const struct lm_stock_event event = { "L2_RQSTS", "", LM_EVENT_NATIVE, qualifiers,
					      ARRAY_SIZE(qualifiers) };

	(void)argc, (void)argv;
	if (lm_event_stock_load(fuzz_context(), LM_EVENT_SOFTWARE, &stock, NULL) ||
	    lm_event_stock_add(stock, &event, NULL))
		abort();
	return 0;
}

static void read_known(const char *path)
{
	json_auto_t *machine =
		json_pack("{ss ss}", "kernel", "6.1.0", "cpu_id", "GenuineIntel,6,85,4");
	json_auto_t *entry = json_pack("{ss ss}", "suite", "counters", "name", "faults");
	struct tree *known = NULL;
	struct lm_error err;

	if (!known_load(path, &known, &err))
		known_reason(known, machine, entry);
	tree_free(known);
}

static int count_name(void *count, const char *name, struct lm_error *err)
{
	(void)name, (void)err;
	return ++*(uint64_t *)count < NAME_LIMIT ? 0 : -E2BIG;
}

static void expand(const char *path)
{
	struct expansion expansion = { 0 };
	struct lm_error err;
	uint64_t count = 0;

	if (!expansion_read(&expansion, stock, path, &err) &&
	    !expansion_visit(&expansion, count_name, &count, &err) && count != expansion.total)
		abort();
	expansion_release(&expansion);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = fuzz_file("list.yaml", data, size);
	AUTO(catalogue) *catalogue = NULL;
	struct lm_error err;

	read_known(path);
	expand(path);
	catalogue_load(fuzz_folder(), &catalogue, &err);
	return 0;
}
