#include "event/watchpoint.h"

#include "event/terms.h"

#include <ctype.h>
#include <linux/hw_breakpoint.h>
#include <string.h>

bool lm_is_watchpoint_name(const char *name)
{
	return starts_with(name, LM_WATCHPOINT_PREFIX);
}

const char *lm_watchpoint_length_slash(const char *name)
{
	const char *slash = lm_is_watchpoint_name(name) ? strchr(name, '/') : NULL;

	return slash && isdigit((unsigned char)slash[1]) ? slash : NULL;
}

static int parse_access(const char *letters, __u32 *access, struct lm_error *err)
{
	*access = (strchr(letters, 'r') ? HW_BREAKPOINT_R : 0) |
		  (strchr(letters, 'w') ? HW_BREAKPOINT_W : 0) |
		  (strchr(letters, 'x') ? HW_BREAKPOINT_X : 0);
	if ((size_t)__builtin_popcount(*access) != strlen(letters) || !*access ||
	    *access > HW_BREAKPOINT_X)
		return LM_FAIL(err, -EINVAL, "the access is r, w, rw or x, not '%.40s'", letters);
	return 0;
}

static uint64_t usual_length(uint32_t access)
{
#ifdef __x86_64__
	/* The kernel takes no other length for an instruction. */
	if (access == HW_BREAKPOINT_X)
		return sizeof(long);
#endif
	(void)access;
	return HW_BREAKPOINT_LEN_4;
}

int lm_watchpoint_parse(char *name, struct perf_event_attr *attr, struct lm_error *err)
{
	char *access = name + strlen(LM_WATCHPOINT_PREFIX);
	char *length = strsep(&access, ":");
	const char *address = strsep(&length, "/");
	uint64_t number;
	int ret;

	if (!lm_parse_event_number(address, &number))
		return LM_FAIL(err, -EINVAL, "'%.40s' is no address; write mem:0x1000/8:w",
			       address);
	attr->type = PERF_TYPE_BREAKPOINT;
	attr->bp_addr = number;
	ret = parse_access(access ?: "rw", &attr->bp_type, err);
	if (ret)
		return ret;
	if (length && (!lm_parse_event_number(length, &number) || !number))
		return LM_FAIL(err, -EINVAL, "'%.40s' is no length; write mem:0x1000/8:w", length);
	attr->bp_len = length ? number : usual_length(attr->bp_type);
	return 0;
}
