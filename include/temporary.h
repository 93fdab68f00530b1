/* Where temporary files go. */
#ifndef LINESMAN_TEMPORARY_H
#define LINESMAN_TEMPORARY_H

#include <stdio.h>
#include <stdlib.h>

static inline const char *temporary_folder(void)
{
	const char *chosen = secure_getenv("TMPDIR");

	return chosen && *chosen ? chosen : P_tmpdir;
}

#endif
