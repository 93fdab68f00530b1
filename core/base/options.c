#include "base/options.h"

#include "language.h"

#include <string.h>

int lm_options_copy(void *ours, size_t size, const void *theirs, struct lm_error *err)
{
	size_t their_size = theirs ? *(const size_t *)theirs : 0;

	memset(ours, 0, size);
	if (theirs && their_size < sizeof(size_t))
		return LM_FAIL(err, -EINVAL,
			       "options have no size; declare them with LM_OPTIONS()");
	for (size_t i = size; i < their_size; i++)
		if (((const char *)theirs)[i])
			return LM_FAIL(err, -E2BIG, "an option is set that liblinesman %s lacks",
				       lm_version());
	if (theirs)
		memcpy(ours, theirs, MIN(size, their_size));
	*(size_t *)ours = size;
	return 0;
}
