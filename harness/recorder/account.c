#include "recorder/account.h"

#include "base/escape.h"
#include "base/memory.h"
#include "input/json_fields.h"

#include <inttypes.h>

json_t *account_to_json(const struct account *account)
{
	return json_pack("{sf sf sI sb sb so so so so so}", "seconds", account->seconds,
			 "seconds_missed", account->seconds_missed, "lost",
			 (json_int_t)account->lost, "never_began", account->never_began, "hung",
			 account->hung, "left_running", json_text(account->left_running), "frozen",
			 json_text(account->frozen), "bad_ending", json_text(account->bad_ending),
			 "detached", json_text(account->detached), "impossible",
			 json_text(account->impossible));
}

void account_from_json(struct account *account, const json_t *saved)
{
	*account = (struct account){
		.seconds = json_number_value(json_object_get(saved, "seconds")),
		.seconds_missed = json_number_value(json_object_get(saved, "seconds_missed")),
		.lost = (uint64_t)json_integer_value(json_object_get(saved, "lost")),
		.never_began = json_is_true(json_object_get(saved, "never_began")),
		.hung = json_is_true(json_object_get(saved, "hung")),
	};
	ACCOUNT_NOTE(account->left_running, string_at(saved, "left_running"));
	ACCOUNT_NOTE(account->frozen, string_at(saved, "frozen"));
	ACCOUNT_NOTE(account->bad_ending, string_at(saved, "bad_ending"));
	ACCOUNT_NOTE(account->detached, string_at(saved, "detached"));
	ACCOUNT_NOTE(account->impossible, string_at(saved, "impossible"));
}

static char *find_error(const struct account *account)
{
	if (account->detached[0])
		return xstrdup(account->detached);
	if (account->never_began)
		return xstrdup("the command never said `begin`; measure all of it with "
			       "`over: command`, or give a server `ready` or `duration`");
	if (account->frozen[0])
		return xasprintf("the server was frozen: a signal had stopped %s", account->frozen);
	if (account->bad_ending[0])
		return xasprintf("the server failed when it was told to stop: %s",
				 account->bad_ending);
	return NULL;
}

static char *find_unseen_part(const struct account *account)
{
	if (account->seconds_missed > 0)
		return xasprintf(
			"the server quit %.3g s before its load or its `duration` was over",
			account->seconds_missed);
	if (account->hung)
		return xstrdup("the server seems to hang: its load did not finish, and it did not "
			       "end on SIGTERM");
	if (account->left_running[0])
		return xasprintf("the command left %s running, whose work was not all seen; have "
				 "it wait for what it starts, or give it a `duration`",
				 account->left_running);
	return NULL;
}

enum shortfall account_judge(const struct account *account, char **reason)
{
	*reason = find_error(account);
	if (*reason)
		return SHORTFALL_ERROR;
	if (account->lost) {
		*reason = xasprintf("%" PRIu64 " records were lost, so part of the run was not "
				    "seen; sample less often, filter, or use larger buffers",
				    account->lost);
		return SHORTFALL_RECORDS;
	}
	*reason = find_unseen_part(account);
	return *reason ? SHORTFALL_PART : SHORTFALL_NONE;
}
