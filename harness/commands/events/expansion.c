#include "commands/events/expansion.h"

#include "base/diagnostics.h"
#include "base/memory.h"

#include <errno.h>
#include <string.h>

#define LONGEST_LINE 4096
#define MOST_LINES 1000000
#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void expansion_release(struct expansion *expansion)
{
	for (size_t i = 0; i < expansion->count; i++)
		free(expansion->requests[i].name);
	free(expansion->requests);
}

void expansion_add(struct expansion *expansion, const char *name,
		   const struct lm_stock_event *event, size_t k)
{
	*APPEND(expansion->requests, expansion->count) =
		(struct expansion_request){ xstrdup(name), k ? event : NULL, k };
	if (__builtin_add_overflow(expansion->total, k ? lm_stock_event_combinations(event, k) : 1,
				   &expansion->total))
		expansion->total = UINT64_MAX;
}

static int refuse_name(const struct lm_event_stock *stock, const char *name, struct lm_error *err)
{
	struct nearest nearest = { .typed = name };
	const struct lm_stock_event *event;

	for (size_t i = 0; (event = lm_event_stock_at(stock, i)); i++)
		nearest_consider(&nearest, event->name);
	if (!nearest.name)
		return LM_FAIL(err, -ENOENT,
			       "'%.200s' is no native event, for libpfm4 knows none of this CPU; "
			       "LIBPFM_FORCE_PMU=NAME lists another CPU's",
			       name);
	return LM_FAIL(err, -ENOENT, "this CPU has no base event '%.200s'; the nearest is %s", name,
		       nearest.name);
}

/* Returns 0, 1 for a request that gives no name, or a negative errno. */
static int parse_line(struct expansion *expansion, const struct lm_event_stock *stock, char *line,
		      struct lm_error *err)
{
	char *rest, *name = strtok_r(line, BLANKS, &rest);
	const char *digits, *extra;
	const struct lm_stock_event *event;
	size_t k;

	if (!name || *name == '#')
		return 0;
	digits = strtok_r(NULL, BLANKS, &rest);
	extra = digits ? strtok_r(NULL, BLANKS, &rest) : NULL;
	if (!digits || digits[strspn(digits, "0123456789")] || (extra && *extra != '#'))
		return LM_FAIL(err, -EINVAL,
			       "a line is an event's name and how many qualifiers to give it, such "
			       "as 'L2_RQSTS 1'; 0 takes the name as it is");
	k = strtoul(digits, NULL, 10);
	event = k ? lm_event_stock_find(stock, name) : NULL;
	if (k && !event)
		return refuse_name(stock, name, err);
	expansion_add(expansion, name, event, k);
	if (!k || k <= event->qualifier_count)
		return 0;
	lm_error_set(err, -ERANGE, "%s has only %zu qualifiers, so this line gives no name", name,
		     event->qualifier_count);
	return 1;
}

/* A line ends with LF, CR LF or CR. Returns false for what cannot be a line of text. */
static bool read_line(FILE *file, char line[LONGEST_LINE])
{
	size_t length = 0;
	int byte;

	while ((byte = getc_unlocked(file)) != EOF && byte != '\n' && byte != '\r') {
		if (!byte || length == LONGEST_LINE - 1)
			return false;
		line[length++] = (char)byte;
	}
	if (byte == '\r' && (byte = getc_unlocked(file)) != '\n')
		ungetc(byte, file);
	line[length] = '\0';
	return true;
}

static int parse_file(struct expansion *expansion, const struct lm_event_stock *stock, FILE *file,
		      const char *path, struct lm_error *err)
{
	char line[LONGEST_LINE];

	for (size_t number = 1; !feof(file); number++) {
		int ret;

		if (number > MOST_LINES)
			return LM_FAIL(err, -E2BIG, "%s has over %d lines; split it", path,
				       MOST_LINES);
		if (!read_line(file, line))
			return LM_FAIL(
				err, -EINVAL,
				"%s:%zu: this is no list of events: the line has a zero byte "
				"or over %d bytes; if it is UTF-16, save it as UTF-8",
				path, number, LONGEST_LINE);
		if (ferror(file))
			return LM_FAIL_SYSTEM(err, errno, "cannot read %s", path);
		ret = parse_line(expansion, stock,
				 line + (strncmp(line, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0), err);
		if (ret)
			lm_error_prefix(err, "%s:%zu", path, number);
		if (ret < 0)
			return ret;
		if (ret)
			print_warning("%s", err->message);
	}
	if (!expansion->count)
		return LM_FAIL(err, -ENODATA,
			       "%s names no event; give it lines such as 'L2_RQSTS 1'", path);
	return 0;
}

int expansion_read(struct expansion *expansion, const struct lm_event_stock *stock,
		   const char *path, struct lm_error *err)
{
	FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
	int ret;

	if (!file)
		return LM_FAIL_SYSTEM(err, errno, "cannot open %s", path);
	ret = parse_file(expansion, stock, file, path, err);
	if (file != stdin)
		fclose(file);
	return ret;
}

int expansion_visit(const struct expansion *expansion,
		    int (*visit)(void *user, const char *name, struct lm_error *err), void *user,
		    struct lm_error *err)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < expansion->count; i++) {
		const struct expansion_request *request = &expansion->requests[i];
		struct lm_stock_event event =
			request->event ? *request->event : (struct lm_stock_event){ 0 };

		event.name = request->name;
		ret = lm_stock_event_expand(&event, request->k, visit, user, err);
	}
	return ret;
}
