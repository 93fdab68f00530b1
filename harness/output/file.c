#include "output/file.h"

#include "base/diagnostics.h"
#include "base/escape.h"
#include "base/memory.h"

#include <sys/stat.h>

#define GITHUB_SIGNATURE "^\\[(]\n$|\n  [{]\n    \"name\": [^\n]*\n    \"unit\": )"

/* A signature also matches what every earlier release wrote under that name. */
static const struct result_file {
	const char *command;
	const char *name;
	const char *signature;
} result_files[] = {
	{ "check", "results.json", JSON_SIGNATURE("results") },
	{ "check", "junit.xml", "^<[?]xml [^\n]*\n<testsuites name=\"linesman\"" },
	{ "check", "results.ktap", "^KTAP version 1\n1[.][.][0-9]+[^\n]*\n# linesman " },
	{ "check", "results.lava", "^[^ \n]+[.][^ \n]+ (pass|fail|skip|unknown)[ \n]" },
	{ "check", "report.html", PAGE_SIGNATURE("check") },
	{ "readings", "machine.json", JSON_SIGNATURE("machine") },
	{ "bench", "bench.json", JSON_SIGNATURE("bench") },
	{ "bench", "bench.html", PAGE_SIGNATURE("bench") },
	{ "bench", "bench.md", "^Measured on [^\n]* CPUs[^\n]*, Linux [^\n]*,\nwith " },
	{ "compare", "compare.json", JSON_SIGNATURE("compare") },
	{ "compare", "compare.junit.xml",
	  "^<[?]xml [^\n]*\n<testsuites name=\"linesman compare\"" },
	{ "compare", "compare.md", "^## linesman: " },
	{ "compare", "compare.html", PAGE_SIGNATURE("compare") },
	{ "export", "bencher.json",
	  "^[{]([}]\n$|\n  \"[^\n]*[{]\n    \"[^\n]*[{]\n      \"value\": )" },
	{ "export", "github-benchmark.json", GITHUB_SIGNATURE },
	{ "export", "github-benchmark-bigger.json", GITHUB_SIGNATURE },
};

struct lm_output_options result_file_options(const char *path)
{
	LM_OPTIONS(lm_output_options, options, .kind = "linesman's own file of that name");

	for (size_t i = 0; i < ARRAY_SIZE(result_files); i++)
		if (strcmp(basename(path), result_files[i].name) == 0)
			options.signature = result_files[i].signature;
	return options;
}

int result_file_open(const char *path, struct lm_output **output, struct lm_error *err)
{
	struct lm_output_options options = result_file_options(path);

	return lm_output_open(path, &options, output, err);
}

int check_result_files(const char *folder, const char *command, struct lm_error *err)
{
	int ret = make_folders(folder, err);

	for (size_t i = 0; !ret && i < ARRAY_SIZE(result_files); i++) {
		AUTOFREE char *path = xasprintf("%s/%s", folder, result_files[i].name);
		struct lm_output_options options = result_file_options(path);

		if (strcmp(command, result_files[i].command) == 0)
			ret = lm_output_check(path, &options, err);
	}
	return ret;
}

int write_json_file(const char *path, const json_t *document, struct lm_error *err)
{
	AUTO(lm_output) *output = NULL;
	int ret = result_file_open(path, &output, err);

	if (ret)
		return ret;
	put_json(lm_output_stream(output), document);
	return lm_output_commit(output, err);
}

int fail_output(const struct lm_error *err)
{
	static const int troubles[] = { ENOSPC, EDQUOT, EFBIG, EIO, EPIPE, ESTALE, ENOMEM, EMFILE };

	for (size_t i = 0; i < ARRAY_SIZE(troubles); i++)
		if (err->code == -troubles[i])
			return FAIL(EXIT_NOT_MEASURED, "%s", err->message);
	return FAIL(EXIT_BAD_INPUT, "%s", err->message);
}

bool names_standard_output(const char *path)
{
	return !strcmp(path, "-") || !strcmp(path, "/dev/stdout") || !strcmp(path, "/dev/fd/1") ||
	       !strcmp(path, "/proc/self/fd/1");
}

int make_folders(const char *path, struct lm_error *err)
{
	for (size_t end = strspn(path, "/");; end++) {
		AUTOFREE char *folder = NULL;
		struct stat status;

		end += strcspn(path + end, "/");
		folder = xstrndup(path, end);
		if (mkdir(folder, 0777) && errno != EEXIST)
			return LM_FAIL_SYSTEM(err, errno, "cannot create the folder %s", folder);
		if (stat(folder, &status) || !S_ISDIR(status.st_mode))
			return LM_FAIL(err, -ENOTDIR, "%s is not a folder", folder);
		if (!path[end])
			return 0;
	}
}
