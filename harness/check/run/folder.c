#include "check/run/folder.h"

#include "base/escape.h"
#include "base/memory.h"
#include "check/results/results.h"
#include "check/write/writers.h"
#include "output/file.h"
#include "output/folder_lock.h"
#include "output/json_tables.h"
#include "output/removal.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#define PREVIOUS_FOLDER "previous-run"
/* Marks a folder as ours to remove. */
#define MARK ".linesman"
#define PAGE_FILE "report.html"
#define FILE_NAME_LIMIT 100

/* results.json comes last, so that whoever finds it complete finds the others so too. */
static const struct result_file {
	const char *name;
	void (*write)(FILE *out, const json_t *results, json_t *texts);
	bool derived; /* it can be made again from results.json */
} result_files[] = {
	{ "junit.xml", write_junit, true },
	{ "results.ktap", write_ktap, true },
	{ "results.lava", write_lava, true },
	{ RESULTS_FILE, write_json, false },
};

static const char *const own_names[] = { RESULTS_FILE,	 "junit.xml", "results.ktap",
					 "results.lava", PAGE_FILE,   READINGS_FOLDER };

char *safe_file_name(const char *name, size_t number)
{
	AUTOFREE char *safe = xstrndup(name, FILE_NAME_LIMIT);

	for (char *at = safe; *at; at++) {
		if (!isalnum((unsigned char)*at) && !strchr("_@,+", *at) &&
		    (at == safe || !strchr(".-", *at)))
			*at = '_';
	}
	return strcmp(safe, name) == 0 ? TAKE(safe) : xasprintf("%s~%zu", safe, number);
}

static int open_temporary(struct results_folder *folder, struct lm_error *err)
{
	const char *parent = getenv("TMPDIR");
	AUTOFREE char *path =
		xasprintf("%s/linesman-XXXXXX", parent && parent[0] ? parent : "/tmp");

	if (!mkdtemp(path))
		return LM_FAIL(err, -EIO, "cannot create %s: %s; set TMPDIR, or give --out DIR",
			       path, strerror(errno));
	folder->path = realpath(path, NULL) ?: TAKE(path);
	folder->temporary = true;
	return 0;
}

int results_folder_open(struct results_folder *folder, const char *path, struct lm_error *err)
{
	int ret;

	*folder = RESULTS_FOLDER_CLOSED;
	if (!path)
		return open_temporary(folder, err);
	ret = lock_folder(path, &folder->lock, err);
	if (!ret)
		folder->path = realpath(path, NULL) ?: xstrdup(path);
	return ret;
}

void results_folder_close(struct results_folder *folder)
{
	if (folder->temporary)
		remove_tree(folder->path);
	close_cleanup(&folder->lock);
	json_decref(folder->texts);
	free(folder->path);
	*folder = RESULTS_FOLDER_CLOSED;
}

static char *path_in(const struct results_folder *folder, const char *name)
{
	return xasprintf("%s/%s", folder->path, name);
}

/* Creates the subfolder @name with our mark, unless it is there with it. */
static int claim(const struct results_folder *folder, const char *name, struct lm_error *err)
{
	AUTOFREE char *path = path_in(folder, name);
	AUTOFREE char *mark = xasprintf("%s/" MARK, path);
	AUTOCLOSE int file = -1;
	int ret;

	if (access(mark, F_OK) == 0)
		return 0;
	if (rmdir(path) && errno != ENOENT)
		return LM_FAIL(err, -EEXIST,
			       "%s was not made by linesman, which needs that name; move it, or "
			       "choose another --out",
			       path);
	ret = make_folders(path, err);
	if (ret)
		return ret;
	file = open(mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	return file < 0 ? LM_FAIL_SYSTEM(err, errno, "cannot write %s", mark) : 0;
}

static bool holds_complete_run(const struct results_folder *folder, const char *name)
{
	AUTOFREE char *path = path_in(folder, name);
	json_auto_t *results = json_load_file(path, JSON_ALLOW_NUL, NULL);

	return json_is_true(json_object_get(results, "complete"));
}

/* The temporary files of a run that was killed while it wrote. */
static void remove_leftovers(const struct results_folder *folder)
{
	DIR *listing = opendir(folder->path);
	const struct dirent *entry;

	while (listing && (entry = readdir(listing))) {
		for (size_t i = 0; i < ARRAY_SIZE(own_names); i++) {
			AUTOFREE char *pattern = xasprintf("%s.partial-??????", own_names[i]);

			if (fnmatch(pattern, entry->d_name, 0) == 0)
				unlinkat(folder->lock, entry->d_name, 0);
		}
	}
	if (listing)
		closedir(listing);
}

static int set_aside(const struct results_folder *folder, struct lm_error *err)
{
	/* A broken run does not push out a whole one. */
	bool discard = holds_complete_run(folder, PREVIOUS_FOLDER "/" RESULTS_FILE) &&
		       !holds_complete_run(folder, RESULTS_FILE);

	for (size_t i = 0; i < ARRAY_SIZE(own_names); i++) {
		AUTOFREE char *from = path_in(folder, own_names[i]);
		AUTOFREE char *to =
			xasprintf("%s/" PREVIOUS_FOLDER "/%s", folder->path, own_names[i]);

		remove_tree(discard ? from : to);
		/* By a link, the name is never missing for someone who is watching it. */
		if (discard || (i == 0 && link(from, to) == 0))
			continue;
		if (rename(from, to) && errno != ENOENT)
			return LM_FAIL_SYSTEM(err, errno, "cannot move %s to %s", from, to);
	}
	return 0;
}

int results_folder_begin(struct results_folder *folder, const json_t *results, struct lm_error *err)
{
	AUTO(lm_output) *file = NULL;
	AUTOFREE char *path = path_in(folder, RESULTS_FILE);
	bool has_earlier = access(path, F_OK) == 0;
	int ret;

	if (folder->temporary)
		return 0;
	remove_leftovers(folder);
	ret = check_result_files(folder->path, "check", err) ?: result_file_open(path, &file, err);
	if (ret)
		return ret;
	put_json(lm_output_stream(file), results);
	ret = lm_output_flush(file, err) ?: claim(folder, READINGS_FOLDER, err);
	if (!ret && has_earlier) {
		ret = claim(folder, PREVIOUS_FOLDER, err) ?: set_aside(folder, err);
	} else if (!ret) {
		AUTOFREE char *readings = path_in(folder, READINGS_FOLDER);

		remove_tree(readings);
	}
	if (!ret)
		ret = lm_output_commit(file, err);
	return ret ?: claim(folder, READINGS_FOLDER, err);
}

static int save_file(struct results_folder *folder, const struct result_file *kind,
		     const json_t *results, enum saving saving, struct lm_error *err)
{
	AUTOFREE char *path = path_in(folder, kind->name);
	AUTO(lm_output) *file = NULL;
	struct lm_output_options options = result_file_options(path);
	json_t *texts = NULL;
	int ret;

	options.unsynced = saving == SAVE_PROGRESS && kind->derived;
	ret = lm_output_open(path, &options, &file, err);
	if (ret)
		return ret;
	if (saving == SAVE_PROGRESS) {
		folder->texts = folder->texts ?: json_object();
		texts = table_find_or_add(folder->texts, kind->name, json_object());
	}
	kind->write(lm_output_stream(file), results, texts);
	return lm_output_commit(file, err);
}

int results_folder_save(struct results_folder *folder, const json_t *results, enum saving saving,
			struct lm_error *err)
{
	AUTOFREE char *page = path_in(folder, PAGE_FILE);
	AUTOFREE char *previous = path_in(folder, PREVIOUS_FOLDER);
	int ret = 0;

	if (folder->temporary)
		return 0;
	for (size_t i = 0; !ret && i < ARRAY_SIZE(result_files); i++)
		ret = save_file(folder, &result_files[i], results, saving, err);
	if (ret || saving != SAVE_ALL)
		return ret;
	ret = write_check_page(page, results, err);
	if (!ret && json_is_true(json_object_get(results, "complete")) &&
	    faccessat(folder->lock, PREVIOUS_FOLDER "/" MARK, F_OK, 0) == 0)
		remove_tree(previous);
	return ret;
}
