#include "check/run/draft_file.h"

#include "base/memory.h"
#include "output/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

struct draft_file {
	char *path;
	const struct draft_format *format;
	bool synced;
	int fd; /* -1 until the first update */
	struct draft draft;
	char *text; /* behind @draft.out */
	size_t length;
	char *unsettled; /* what the file holds from @draft.start on */
};

struct draft_file *draft_file_new(const char *path, const struct draft_format *format,
				  const json_t *results, bool synced)
{
	struct draft_file *file = xmalloc(sizeof(*file));

	*file = (struct draft_file){
		.path = xstrdup(path), .format = format, .synced = synced, .fd = -1
	};
	file->draft.out = xmemstream(&file->text, &file->length);
	format->head(&file->draft, results);
	return file;
}

static void drop_update(struct draft_file *file)
{
	fclose(file->draft.out);
	free(TAKE(file->text));
	while (file->draft.patch_count)
		free(file->draft.patches[--file->draft.patch_count].text);
	free(TAKE(file->draft.patches));
}

void draft_file_free(struct draft_file *file)
{
	if (!file)
		return;
	drop_update(file);
	close_cleanup(&file->fd);
	json_decref(file->draft.memo);
	free(file->unsettled);
	free(file->path);
	free(file);
}

void draft_file_add(struct draft_file *file, const json_t *results, const json_t *entry)
{
	tally_add(&file->draft.state.all, entry);
	file->format->entry(&file->draft, results, entry);
}

/* Returns 0 or a negative errno. */
static int write_at(int fd, const char *text, size_t length, off_t offset)
{
	for (size_t done = 0; done < length;) {
		ssize_t size = pwrite(fd, text + done, length - done, offset + done);

		if (size < 0)
			return -errno;
		done += size;
	}
	return 0;
}

static int create(struct draft_file *file, struct lm_error *err)
{
	AUTO(lm_output) *output = NULL;
	int ret = result_file_open(file->path, &output, err);

	if (ret)
		return ret;
	fwrite(file->text, 1, file->length, lm_output_stream(output));
	ret = lm_output_commit(output, err);
	if (ret)
		return ret;
	file->fd = open(file->path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
	return file->fd < 0 ? LM_FAIL_SYSTEM(err, errno, "cannot write %s", file->path) : 0;
}

/* Until the file is cut to its new length, blank lines cover the rest of the old tail. */
static int overwrite(struct draft_file *file, struct lm_error *err)
{
	size_t before = strlen(file->unsettled), covered = MAX(before, file->length);
	AUTOFREE char *text = memset(xmalloc(covered), '\n', covered);
	off_t start = file->draft.start;
	int ret = write_at(file->fd, memcpy(text, file->text, file->length), covered, start);

	if (ret)
		write_at(file->fd, file->unsettled, before, start);
	if ((ret || before > file->length) &&
	    ftruncate(file->fd, start + (ret ? before : file->length)))
		ret = ret ?: -errno;
	return ret ? LM_FAIL_SYSTEM(err, -ret, "cannot write %s", file->path) : 0;
}

static int finish_update(struct draft_file *file, struct lm_error *err)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < file->draft.patch_count; i++) {
		const struct draft_patch *patch = &file->draft.patches[i];

		ret = write_at(file->fd, patch->text, strlen(patch->text), patch->offset);
	}
	if (!ret && file->synced && fdatasync(file->fd))
		ret = -errno;
	return ret ? LM_FAIL_SYSTEM(err, -ret, "cannot write %s", file->path) : 0;
}

int draft_file_update(struct draft_file *file, const json_t *results, const json_t *running,
		      struct lm_error *err)
{
	struct draft *draft = &file->draft;
	struct draft_state settled = draft->state;
	off_t settled_end = draft_offset(draft);
	int ret;

	for (size_t i = 0; i < json_array_size(running); i++)
		draft_file_add(file, results, json_array_get(running, i));
	if (file->format->tail)
		file->format->tail(draft, results);
	fflush(draft->out);
	ret = (file->fd < 0 ? create : overwrite)(file, err) ?: finish_update(file, err);

	free(file->unsettled);
	file->unsettled = xstrdup(file->text + (settled_end - draft->start));
	drop_update(file);
	draft->out = xmemstream(&file->text, &file->length);
	draft->start = settled_end;
	draft->state = settled;
	return ret;
}
