/* What the namespaces of this process change about /proc. */
#include "base/error.h"
#include "language.h"
#include "machine/status.h"

#include <string.h>

int lm_context_check_pids(const struct lm_context *context, struct lm_error *err)
{
	AUTOFREE char *ids = NULL;

	if (lm_context_is_fixture(context))
		return 0;
	/* Our ids, from the namespace of /proc inwards. Outside that one there is no /proc/self. */
	ids = lm_own_status_field(context, "NSpid");
	if (ids ? !strchr(ids, '\t') : access("/proc/self/status", F_OK) == 0)
		return 0;
	return LM_FAIL(err, -EXDEV,
		       "/proc %s, so it does not describe our processes; mount this namespace's "
		       "own, as `unshare --mount-proc` does",
		       access("/proc/stat", F_OK) ? "is not mounted"
						  : "belongs to another pid namespace");
}
