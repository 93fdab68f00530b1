/* Writing a file without losing another: only an earlier output of the same kind is replaced. */
#ifndef LINESMAN_OUTPUT_H
#define LINESMAN_OUTPUT_H

#include <linesman/base.h>

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lm_output;

struct lm_output_options {
	size_t size;
	/*
	 * An extended regular expression that the start of every output of this kind matches: its
	 * first 4,095 bytes, up to any NUL. Without one, only an empty file is replaced.
	 */
	const char *signature;
	const char *kind; /* for messages, after "is not": "a recording" */
	bool append; /* add to any text file, and replace nothing */
	bool owner_only; /* otherwise the earlier file's permissions, or those of the umask */
	bool keep_old; /* the earlier file becomes PATH.old, which the signature guards too */
	bool visible; /* a free path is written directly, so a killed writer leaves its file */
	bool unsynced; /* do not wait for the disk, where a crash may lose the file */
};

/*
 * Returns -EEXIST if an output at @path would destroy something: a file that is neither empty nor
 * of this kind, a symbolic link to a file, or a disk. Touches nothing.
 */
LM_API int lm_output_check(const char *path, const struct lm_output_options *options,
			   struct lm_error *err);

/*
 * Checks so, and opens PATH.partial-XXXXXX. A FIFO or a character device is written directly. So
 * is what the process has open, where that descriptor stands: "-" for standard output,
 * /dev/stderr, /dev/fd/N. Open an output before the work that fills it.
 */
LM_API int lm_output_open(const char *path, const struct lm_output_options *options,
			  struct lm_output **output, struct lm_error *err);
/* Removes a file that was not committed. */
LM_API void lm_output_free(struct lm_output *output);

/* Belongs to @output, and has no fileno(). */
LM_API FILE *lm_output_stream(struct lm_output *output);

/* Writes out the stream's buffer. Fails with the cause of the first write that failed. */
LM_API int lm_output_flush(struct lm_output *output, struct lm_error *err);

/*
 * Flushes, and puts the file in its place. If a write has failed, an earlier file is untouched. If
 * a foreign file has appeared meanwhile, both stay, and the message says where ours is. -ESTALE
 * if someone has removed or replaced ours.
 */
LM_API int lm_output_commit(struct lm_output *output, struct lm_error *err);

#ifdef __cplusplus
}
#endif

#endif
