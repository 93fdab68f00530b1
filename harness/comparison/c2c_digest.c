#include "comparison/c2c_digest.h"

#include "base/escape.h"
#include "base/memory.h"
#include "input/json_fields.h"

#include <endian.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>

/* The digest's text is followed by its length and by this. */
#define MAGIC "LMDIGEST"
#define DIGEST_SIZE_LIMIT (16 << 20)
/* Reading this much takes a few tenths of a second, which is added to the end of a recording. */
#define RECORDING_SIZE_LIMIT (128 << 20)
/* An access with less than this part of its line's cost and of its samples is no part of the cause.
 */
#define SLIGHT_ONE_IN 20

struct footer {
	uint64_t length; /* little-endian */
	char magic[sizeof(MAGIC) - 1];
};

DEFINE_AUTO(lm_c2c);
DEFINE_AUTO(lm_context);

static void add_once(json_t *list, json_t *value)
{
	size_t index = 0;

	while (index < json_array_size(list) && !json_equal(json_array_get(list, index), value))
		index++;
	if (index == json_array_size(list) && json_is_string(value))
		json_array_append(list, value);
	json_decref(value);
}

/* Which elements of an array fall on one line is chance, and so is an offset in a symbol. */
static json_t *without_indices(const char *field)
{
	AUTOFREE char *copy = xstrdup(field ?: "");
	size_t length = 0;

	for (const char *next = copy; *next && !starts_with(next, "+0x"); next++) {
		copy[length++] = *next;
		if (*next == '[' || *next == '(')
			next += strcspn(next + 1, "])");
	}
	return field ? json_text_sized(copy, length) : json_null();
}

static bool is_slight(const struct lm_c2c_line *line, const struct lm_c2c_access *access)
{
	return access->metric * SLIGHT_ONE_IN <= line->metric &&
	       lm_c2c_count(access->stats, LM_C2C_NR_ENTRIES) * SLIGHT_ONE_IN <=
		       lm_c2c_count(line->stats, LM_C2C_NR_ENTRIES);
}

static void add_access(json_t *finding, const struct lm_c2c_access *access)
{
	const struct lm_c2c_code *code = access->caller ?: access->code;

	add_once(json_object_get(finding, "fields"), without_indices(access->field));
	/* The C library's own lines are the same for every finding. */
	if (starts_with(code->object ?: "", "libc.so"))
		return;
	add_once(json_object_get(finding, "sources"), json_text(code->source));
	add_once(json_object_get(finding, "functions"), json_text(code->symbol ?: code->object));
	if (access->allocation)
		add_once(json_object_get(finding, "variables"),
			 json_text(access->allocation->variable));
}

static json_t *digest_finding(const struct lm_c2c_finding *cause)
{
	json_t *finding = json_pack(
		"{ss sb so sf so s[] s[] s[] s[]}", "sharing", lm_c2c_sharing_name(cause->sharing),
		"latent", cause->latent, "object", json_text(cause->lines[0]->object), "share",
		cause->share, "cpu_time_share", json_measure(cause->cpu_time_share), "fields",
		"variables", "sources", "functions");

	for (size_t i = 0; i < cause->line_count; i++) {
		const struct lm_c2c_line *line = cause->lines[i];

		for (size_t j = 0; j < line->access_count; j++) {
			if (!is_slight(line, line->accesses[j]))
				add_access(finding, line->accesses[j]);
		}
	}
	return finding;
}

static int make_digest(const struct lm_context *context, const char *path, json_t **digest,
		       struct lm_error *err)
{
	AUTO(lm_c2c) *c2c = NULL;
	const struct lm_c2c_finding *cause;
	const struct lm_c2c_totals *totals;
	json_t *findings;
	int result = lm_c2c_read_file(context, path, NULL, &c2c, err);

	if (result)
		return result;
	totals = lm_c2c_totals(c2c);
	findings = json_array();
	for (size_t rank = 0; (cause = lm_c2c_finding(c2c, rank)); rank++)
		json_array_append_new(findings, digest_finding(cause));
	*digest = json_pack(
		"{ss sb ss so sf so so}", "evidence", lm_c2c_evidence_name(totals->evidence),
		"generated", totals->generated, "verdict",
		lm_c2c_outcome_name(lm_c2c_verdict(c2c)->outcome), "doubt",
		json_text(lm_c2c_verdict(c2c)->reason), "seconds", totals->seconds, "cpu_seconds",
		totals->evidence == LM_C2C_INFERRED ? json_real(totals->cpu_seconds) : json_null(),
		"findings", findings);
	return 0;
}

static int append_digest(const char *path, off_t end, const json_t *digest, struct lm_error *err)
{
	AUTOFREE char *text = json_dumps(digest, JSON_COMPACT);
	struct footer footer = { .length = htole64(strlen(text)) };
	const struct iovec parts[] = { { text, strlen(text) }, { &footer, sizeof(footer) } };
	AUTOCLOSE int file = open(path, O_WRONLY | O_CLOEXEC);
	int error;

	memcpy(footer.magic, MAGIC, sizeof(footer.magic));
	errno = file < 0 ? errno : ENOSPC;
	if (file >= 0 && pwritev(file, parts, 2, end) == (ssize_t)(strlen(text) + sizeof(footer)))
		return 0;
	error = errno;
	if (file >= 0 && ftruncate(file, end))
		error = errno;
	return LM_FAIL_SYSTEM(err, error, "cannot add to %s", path);
}

int c2c_digest_attach(const char *path, struct lm_error *err)
{
	AUTO(lm_context) *silent = NULL;
	json_auto_t *digest = NULL;
	struct stat status;
	int result;

	if (stat(path, &status) || !S_ISREG(status.st_mode) ||
	    status.st_size > RECORDING_SIZE_LIMIT)
		return 0;
	result = lm_context_new(NULL, &silent, err) ?: make_digest(silent, path, &digest, err);
	if (result)
		return result == -ENODATA ? 0 : result;
	return append_digest(path, status.st_size, digest, err);
}

/* NULL when the file ends with none. */
static json_t *read_attached(const char *path)
{
	AUTOCLOSE int file = -1;
	AUTOFREE char *text = NULL;
	struct footer footer;
	struct stat status;
	uint64_t length;
	off_t end;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return NULL;
	file = open(path, O_RDONLY | O_CLOEXEC);
	end = status.st_size - (off_t)sizeof(footer);
	if (pread(file, &footer, sizeof(footer), end) != sizeof(footer) ||
	    memcmp(footer.magic, MAGIC, sizeof(footer.magic)) != 0 ||
	    (length = le64toh(footer.length)) > DIGEST_SIZE_LIMIT)
		return NULL;
	text = xmalloc(length + 1);
	return pread(file, text, length, end - (off_t)length) == (ssize_t)length
		       ? json_loadb(text, length, 0, NULL)
		       : NULL;
}

int c2c_digest_read(const struct lm_context *context, const char *path, json_t **digest,
		    struct lm_error *err)
{
	json_auto_t *attached = strcmp(path, "-") ? read_attached(path) : NULL;

	if (!json_is_array(json_object_get(attached, "findings")))
		return make_digest(context, path, digest, err);
	*digest = json_incref(attached);
	return 0;
}

static bool have_in_common(const json_t *one, const json_t *other, const char *key)
{
	const json_t *ours, *theirs;
	size_t i, j;

	json_array_foreach(json_object_get(one, key), i, ours) {
		json_array_foreach(json_object_get(other, key), j, theirs) {
			if (json_equal(ours, theirs))
				return true;
		}
	}
	return false;
}

static bool has_any(const json_t *finding, const char *key)
{
	return json_array_size(json_object_get(finding, key));
}

static bool both_have(const json_t *one, const json_t *other, const char *key)
{
	return has_any(one, key) && has_any(other, key);
}

static bool are_of_opposite_kinds(const json_t *one, const json_t *other)
{
	return (string_is(one, "sharing", "false-sharing") &&
		string_is(other, "sharing", "true-sharing")) ||
	       (string_is(one, "sharing", "true-sharing") &&
		string_is(other, "sharing", "false-sharing"));
}

/*
 * How alike two findings are; 0 when they are not the same. An edit moves source lines, onto one
 * another's places too, so they decide only where the fields have no names.
 */
static int likeness(const json_t *one, const json_t *other)
{
	bool fields = have_in_common(one, other, "fields"),
	     variables = have_in_common(one, other, "variables");
	bool sources = have_in_common(one, other, "sources"),
	     functions = have_in_common(one, other, "functions");

	if (are_of_opposite_kinds(one, other))
		return 0;
	/* Nothing at all is known of either. */
	if (!has_any(one, "fields") && !has_any(other, "fields") && !has_any(one, "functions") &&
	    !has_any(other, "functions"))
		return 1;
	if (both_have(one, other, "fields")
		    ? !fields || (both_have(one, other, "variables") && !variables && !functions)
		    : !sources && !functions)
		return 0;
	return 8 * fields + 4 * variables + 2 * sources + functions;
}

static void add_change(json_t *changes, const char *change, const json_t *before,
		       const json_t *after)
{
	json_array_append_new(changes, json_pack("{ss sO? sO?}", "change", change, "before", before,
						 "after", after));
}

/* For each later finding, the index of its earlier one plus one; the likest pairs are made first.
 */
static size_t *pair_up(const json_t *earlier, const json_t *later, bool *taken)
{
	size_t *mates = xcalloc(json_array_size(later) + 1, sizeof(*mates));
	const json_t *old, *new;
	size_t i, j;

	for (int least = 15; least > 0; least--) {
		json_array_foreach(later, j, new) {
			for (i = 0; !mates[j] && (old = json_array_get(earlier, i)); i++) {
				if (!taken[i] && likeness(old, new) >= least) {
					mates[j] = i + 1;
					taken[i] = true;
				}
			}
		}
	}
	return mates;
}

json_t *c2c_digest_match(const json_t *before, const json_t *after)
{
	const json_t *earlier = json_object_get(before, "findings"),
		     *later = json_object_get(after, "findings");
	AUTOFREE bool *taken = xcalloc(json_array_size(earlier) + 1, sizeof(*taken));
	AUTOFREE size_t *mates = pair_up(earlier, later, taken);
	json_t *changes = json_array();
	const json_t *finding;
	size_t index;

	json_array_foreach(later, index, finding) {
		if (!mates[index])
			add_change(changes, "came", NULL, finding);
	}
	json_array_foreach(later, index, finding) {
		if (mates[index])
			add_change(changes, "stayed", json_array_get(earlier, mates[index] - 1),
				   finding);
	}
	json_array_foreach(earlier, index, finding) {
		if (!taken[index])
			add_change(changes, "went", finding, NULL);
	}
	return changes;
}
