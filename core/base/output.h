/* For writers in the library that do their own buffering. */
#ifndef LM_BASE_OUTPUT_H
#define LM_BASE_OUTPUT_H

#include <linesman/output.h>

struct lm_output {
	struct lm_output_options options;
	int fd;
	FILE *stream;
	int failure; /* of the first write to the stream that failed */
	char *path; /* "standard output" for "-" */
	char *created; /* the file that we made and have not yet committed; NULL if we made none */
};

/* Returns 0 or a negative errno. Waits for a descriptor that does not block. */
int lm_write_fully(int fd, const void *bytes, size_t size);

#endif
