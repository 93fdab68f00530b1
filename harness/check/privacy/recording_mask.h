/* Masks a perf.data file that a probe wrote. Every record keeps its place and its size. */
#ifndef LINESMAN_CHECK_PRIVACY_RECORDING_MASK_H
#define LINESMAN_CHECK_PRIVACY_RECORDING_MASK_H

#include "check/privacy/kernel_addresses.h"
#include "check/privacy/secrets.h"

/* What the files of one run of a check share. */
struct masking {
	const struct secrets *secrets;
	struct stand_ins stand_ins;
	bool blanked; /* a secret was in something that a replay reads */
};

bool is_recording(const char *bytes, size_t size);

/* Whether @name starts as a system call's tracepoint does, whose fields come from the program. */
bool is_system_call(const char *name);

/*
 * Takes kernel addresses, secrets and the names of other people's processes out of @bytes, which
 * are those of the file @path. Returns false for a file of which that cannot be assured.
 */
bool mask_recording(struct masking *masking, const char *path, char *bytes, size_t size);

#endif
