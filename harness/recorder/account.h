/*
 * What a run saw and failed to see. It is saved with the readings, and one policy judges it for
 * every probe. An empty account finds no fault.
 */
#ifndef LINESMAN_RECORDER_ACCOUNT_H
#define LINESMAN_RECORDER_ACCOUNT_H

#include <linesman/base.h>

#include <jansson.h>

#define ACCOUNT_KEY "account"

struct account {
	double seconds; /* for which the instrument was on */
	double seconds_missed; /* of a server's load or duration, after it had quit */
	uint64_t lost; /* records */
	bool never_began; /* regions were to be measured, and there was none */
	bool hung; /* a server's load never finished, and then the server ignored SIGTERM */
	char left_running[16]; /* a process that outlived the command while that was measured */
	char frozen[16]; /* a process of a server that a signal had stopped */
	char bad_ending[LM_ERROR_MESSAGE_SIZE]; /* how a server answered SIGTERM, if it failed */
	char detached[LM_ERROR_MESSAGE_SIZE]; /* when the kernel took the events away */
	char impossible[LM_ERROR_MESSAGE_SIZE]; /* what the kernel said that cannot be */
};

#define ACCOUNT_NOTE(field, text) snprintf(field, sizeof(field), "%s", text)

json_t *account_to_json(const struct account *account);
/* @saved may be NULL. */
void account_from_json(struct account *account, const json_t *saved);

enum shortfall {
	SHORTFALL_NONE,
	SHORTFALL_PART, /* some of the work went unseen: a failure stands, and a pass does not */
	SHORTFALL_RECORDS, /* what was seen has holes */
	SHORTFALL_ERROR, /* another try would go the same way */
};

/* The gravest shortfall. Its cause and remedy go to @reason; free that with free(). */
enum shortfall account_judge(const struct account *account, char **reason);

#endif
