#include "recorder/ground_truth.h"

#include "base/memory.h"
#include "input/words.h"
#include "output/file.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#define LINE_LIMIT 1000000
#define BLANKS " \t\r"

DEFINE_AUTO(ground_truth);

struct ground_truth *ground_truth_new(void)
{
	return xcalloc(1, sizeof(struct ground_truth));
}

void ground_truth_free(struct ground_truth *truth)
{
	if (!truth)
		return;
	for (size_t i = 0; i < truth->line_count; i++) {
		free(truth->lines[i].text);
		words_free(truth->lines[i].words);
	}
	free(truth->lines);
	free(truth->objects);
	free(truth->threads);
	free(truth->touches);
	free(truth->values);
	free(truth->cells);
	free(truth);
}

/* Decimal, or hexadecimal after 0x. */
static bool read_unsigned(const char *word, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(word, &end, strncasecmp(word, "0x", 2) == 0 ? 16 : 10);
	return isdigit((unsigned char)word[0]) && !*end && !errno;
}

static bool read_real(const char *word, double *value)
{
	char *end;

	*value = strtod(word, &end);
	return !*end;
}

static bool add_object(struct ground_truth *truth, const struct truth_line *line)
{
	struct truth_object object = { .name = line->words[1] };

	if (!read_unsigned(line->words[2], &object.address) ||
	    !read_unsigned(line->words[3], &object.size))
		return false;
	*APPEND(truth->objects, truth->object_count) = object;
	return true;
}

static bool add_thread(struct ground_truth *truth, const struct truth_line *line)
{
	bool pinned = strcmp(line->words[3], "-1") != 0;
	uint64_t tid, cpu = 0;

	if (!read_unsigned(line->words[2], &tid) || tid > INT_MAX ||
	    (pinned && !read_unsigned(line->words[3], &cpu)) || cpu > INT_MAX)
		return false;
	*APPEND(truth->threads, truth->thread_count) =
		(struct truth_thread){ line->words[1], (pid_t)tid, pinned ? (int)cpu : -1 };
	return true;
}

static bool add_touch(struct ground_truth *truth, const struct truth_line *line)
{
	struct truth_touch touch = { .thread = line->words[1], .object = line->words[2] };

	touch.writes = strcmp(line->words[5], "w") == 0;
	if (!read_unsigned(line->words[3], &touch.offset) ||
	    !read_unsigned(line->words[4], &touch.size) ||
	    (!touch.writes && strcmp(line->words[5], "r") != 0) ||
	    !read_unsigned(line->words[6], &touch.count))
		return false;
	*APPEND(truth->touches, truth->touch_count) = touch;
	return true;
}

static bool add_value(struct ground_truth *truth, const struct truth_line *line)
{
	struct truth_value value = { .name = line->words[1] };

	if (!read_real(line->words[2], &value.value))
		return false;
	*APPEND(truth->values, truth->value_count) = value;
	return true;
}

static bool add_cell(struct ground_truth *truth, const struct truth_line *line)
{
	struct truth_cell cell = { line->words[1], line->words[2], line->words[3], 0 };

	if (!read_real(line->words[4], &cell.value))
		return false;
	*APPEND(truth->cells, truth->cell_count) = cell;
	return true;
}

/* What follows the line's first word. */
static const char *reason_of(const struct truth_line *line)
{
	const char *at = line->text + strspn(line->text, BLANKS) + strlen(line->words[0]);

	at += strspn(at, BLANKS);
	return *at ? at : "the workload gave no reason";
}

static bool add_unmet(struct ground_truth *truth, const struct truth_line *line)
{
	truth->unmet = truth->unmet ?: reason_of(line);
	return true;
}

static bool add_skip(struct ground_truth *truth, const struct truth_line *line)
{
	truth->skip = truth->skip ?: reason_of(line);
	return true;
}

static const struct statement {
	const char *kind;
	const char *usage;
	size_t word_count; /* 0 for any */
	bool (*add)(struct ground_truth *truth, const struct truth_line *line);
} statements[] = {
	{ "object", "NAME ADDRESS SIZE", 4, add_object },
	{ "thread", "NAME TID CPU", 4, add_thread },
	{ "touch", "THREAD OBJECT OFFSET SIZE r|w COUNT", 7, add_touch },
	{ "value", "NAME NUMBER", 3, add_value },
	{ "matrix", "NAME ROW COLUMN NUMBER", 5, add_cell },
	{ "unmet", "REASON", 0, add_unmet },
	{ "skip", "REASON", 0, add_skip },
};

static void split_line(struct truth_line *line)
{
	size_t slots = 0;

	for (const char *at = line->text; *(at += strspn(at, BLANKS)); at += strcspn(at, BLANKS))
		*APPEND(line->words, slots) = xstrndup(at, strcspn(at, BLANKS));
	line->word_count = slots;
	*APPEND(line->words, slots) = NULL;
}

int ground_truth_add(struct ground_truth *truth, struct lm_error *err, const char *format, ...)
{
	AUTOFREE char *text = NULL;
	struct truth_line *line;
	va_list arguments;

	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	text[strcspn(text, "\r\n")] = '\0';
	if (!text[strspn(text, BLANKS)])
		return 0;
	if (truth->line_count == LINE_LIMIT)
		return LM_FAIL(err, -E2BIG, "the ground truth has more than %d lines", LINE_LIMIT);

	line = APPEND(truth->lines, truth->line_count);
	line->text = TAKE(text);
	split_line(line);
	truth->regions += strcmp(line->words[0], "begin") == 0;
	for (size_t i = 0; i < ARRAY_SIZE(statements); i++) {
		const struct statement *statement = &statements[i];

		if (strcmp(line->words[0], statement->kind) != 0)
			continue;
		if ((statement->word_count && line->word_count != statement->word_count) ||
		    !statement->add(truth, line))
			return LM_FAIL(err, -EINVAL, "the ground truth says '%.200s', not '%s %s'",
				       line->text, statement->kind, statement->usage);
	}
	return 0;
}

int ground_truth_load(const char *path, struct ground_truth **truth, struct lm_error *err)
{
	AUTO(ground_truth) *loaded = ground_truth_new();
	FILE *file = fopen(path, "re");
	AUTOFREE char *text = NULL;
	size_t size = 0, number = 0;
	int ret = 0;

	if (!file)
		return LM_FAIL_SYSTEM(err, errno, "cannot read %s", path);
	while (!ret && getline(&text, &size, file) > 0) {
		number++;
		ret = ground_truth_add(loaded, err, "%s", text);
	}
	if (ret)
		lm_error_prefix(err, "%s:%zu", path, number);
	else if (ferror(file))
		ret = LM_FAIL_SYSTEM(err, errno, "cannot read %s", path);
	fclose(file);
	if (!ret)
		*truth = TAKE(loaded);
	return ret;
}

int ground_truth_save(const struct ground_truth *truth, const char *path, struct lm_error *err)
{
	AUTO(lm_output) *file = NULL;
	LM_OPTIONS(lm_output_options, options, .unsynced = true);
	int ret = lm_output_open(path, &options, &file, err);

	if (ret)
		return ret;
	for (size_t i = 0; i < truth->line_count; i++)
		fprintf(lm_output_stream(file), "%s\n", truth->lines[i].text);
	return lm_output_commit(file, err);
}

const struct truth_object *ground_truth_object(const struct ground_truth *truth, const char *name)
{
	for (size_t i = truth->object_count; i--;) {
		if (strcmp(truth->objects[i].name, name) == 0)
			return &truth->objects[i];
	}
	return NULL;
}

const struct truth_thread *ground_truth_thread_of(const struct ground_truth *truth, pid_t tid)
{
	for (size_t i = truth->thread_count; i--;) {
		if (truth->threads[i].tid == tid)
			return &truth->threads[i];
	}
	return NULL;
}

double ground_truth_value(const struct ground_truth *truth, const char *name)
{
	for (size_t i = truth->value_count; i--;) {
		if (strcmp(truth->values[i].name, name) == 0)
			return truth->values[i].value;
	}
	return NAN;
}
