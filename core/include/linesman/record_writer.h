/* Writing perf.data. */
#ifndef LINESMAN_RECORD_WRITER_H
#define LINESMAN_RECORD_WRITER_H

#include <linesman/record_header.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lm_writer;

struct lm_writer_options {
	size_t size;
	bool pipe_mode; /* also chosen when the output cannot seek */
};

/*
 * Starts a recording at @path, or on standard output for "-". A recording that is already there
 * becomes PATH.old in lm_writer_finish(); meanwhile the records go to PATH.partial-XXXXXX. Any
 * other file is refused, as by lm_output_open(). Whichever file a killed writer leaves can be read
 * up to the last lm_writer_flush().
 *
 * @recording must outlive the writer, and have all its events before the first record. A record
 * whose id was added after that is written with its event's first id. Binaries may be added
 * until the finish, and in file mode the rest of @recording may change too.
 */
LM_API int lm_writer_open(const char *path, const struct lm_recording *recording,
			  const struct lm_writer_options *options, struct lm_writer **writer,
			  struct lm_error *err);
/* Removes the file unless it was finished. */
LM_API void lm_writer_free(struct lm_writer *writer);

/* Writes records in the order given. perf sorts them, and FINISHED_ROUND bounds its memory. */
LM_API struct lm_sink lm_writer_sink(struct lm_writer *writer);
/* Hands buffered records to the kernel. Each FINISHED_ROUND does so too. */
LM_API int lm_writer_flush(struct lm_writer *writer, struct lm_error *err);
/*
 * Completes the header and puts the file in its place. -ESTALE if someone else has removed or
 * replaced the file meanwhile.
 */
LM_API int lm_writer_finish(struct lm_writer *writer, struct lm_error *err);
/* The bytes written so far. */
LM_API uint64_t lm_writer_size(const struct lm_writer *writer);

#ifdef __cplusplus
}
#endif

#endif
