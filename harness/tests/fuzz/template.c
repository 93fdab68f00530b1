/* Any bytes as a page's template, which may include itself. */
#include "output/template.h"
#include "base/memory.h"
#include "fuzz/support/fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	json_auto_t *view = json_pack("{ss sf s[{ss}] sb}", "title", "<a>", "share", 0.5, "rows",
				      "name", "b", "empty", 0);
	AUTOFREE char *page = NULL;
	struct lm_error err;
	size_t length;
	FILE *out = xmemstream(&page, &length);

	fuzz_file("page.html", data, size);
	template_render_from(out, fuzz_folder(), "page.html", view, &err);
	fclose(out);
	return 0;
}
