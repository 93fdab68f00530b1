#include "check/suite/listing.h"

#include "base/memory.h"
#include "input/workload_output.h"

int listing_load(const struct tree *suite, struct tree **listing, struct lm_error *err)
{
	const struct tree *node = tree_get(suite, "listed-by");
	AUTOFREE char *items = NULL, *text = NULL;
	int ret, choice;

	*listing = NULL;
	ret = tree_choice(node, "abi|abi --numa", &choice, err);
	if (ret || !node)
		return ret;
	ret = workload_output((const char *[]){ "abi", "--list", choice ? "--numa" : NULL, NULL },
			      &items, err);
	if (ret < 0)
		return TREE_LOCATE(node, err);
	if (ret)
		return TREE_FAIL(node, err, "'%s --list' exited with status %d", node->text, ret);
	text = xasprintf("checks:\n%s", items);
	return tree_parse("abi --list", text, strlen(text), listing, err);
}
