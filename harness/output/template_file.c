#include "output/template_file.h"

#include "base/memory.h"

#include <errno.h>
#include <string.h>

DEFINE_AUTO(template_file);

int refuse_tag(const struct template_file *file, const struct token *token, const char *cause,
	       struct lm_error *err)
{
	return LM_FAIL(err, -EINVAL, "%s:%d: {{%s}} %s", file->path, token->line, token->name,
		       cause);
}

/* Drops the line of a tag that stands alone on it. Returns where the next text starts. */
static const char *trim_standalone(const char *source, struct token *token, const char *after)
{
	const char *start = token->text + token->text_length;
	const char *end = after + strspn(after, " \t\r");

	while (start > token->text && (start[-1] == ' ' || start[-1] == '\t'))
		start--;
	if (token->kind == TAG_VALUE || (start > source && start[-1] != '\n') ||
	    (*end && *end != '\n'))
		return after;
	token->text_length = start - token->text;
	return *end ? end + 1 : end;
}

static int split_into_tokens(struct template_file *file, struct lm_error *err)
{
	const char *counted = file->source;
	int line = 1;

	for (const char *at = file->source;;) {
		struct token *token = APPEND(file->tokens, file->count);
		const char *tag = strstr(at, "{{");
		const char *end = tag ? strstr(tag, "}}") : NULL;
		char *unit;

		token->text = at;
		token->text_length = tag ? (size_t)(tag - at) : strlen(at);
		if (!tag)
			return 0;
		for (; counted < tag; counted++)
			line += *counted == '\n';
		token->line = line;
		if (!end)
			return LM_FAIL(err, -EINVAL, "%s:%d: {{ without }}", file->path, line);
		tag += 2;
		token->kind = strchr("#?^/>!", *tag) ? (enum tag_kind) * tag++ : TAG_VALUE;
		token->name = xstrndup(tag, end - tag);
		unit = strchr(token->name, '|');
		if (unit) {
			*unit = '\0';
			token->unit = unit + 1;
		}
		at = trim_standalone(file->source, token, end + 2);
	}
}

static int match_sections(struct template_file *file, struct lm_error *err)
{
	AUTOFREE struct token **open = xcalloc(file->count, sizeof(*open));
	size_t depth = 0;

	for (size_t i = 0; i < file->count; i++) {
		struct token *token = &file->tokens[i];

		if (opens_section(token))
			open[depth++] = token;
		if (token->kind != TAG_CLOSE)
			continue;
		if (!depth || strcmp(open[depth - 1]->name, token->name) != 0)
			return refuse_tag(file, token, "closes a section that is not open", err);
		open[--depth]->closer = i;
	}
	return depth ? refuse_tag(file, open[depth - 1], "is never closed", err) : 0;
}

static int read_source(struct template_file *file, struct lm_error *err)
{
	FILE *in = fopen(file->path, "re");
	size_t size = 0;

	if (!in)
		return LM_FAIL_SYSTEM(err, errno, "linesman is not fully installed: cannot open %s",
				      file->path);
	if (getdelim(&file->source, &size, '\0', in) < 0) {
		free(file->source);
		file->source = xstrdup("");
	}
	fclose(in);
	return 0;
}

int template_file_load(const char *path, struct template_file **loaded, struct lm_error *err)
{
	AUTO(template_file) *file = xcalloc(1, sizeof(*file));

	file->path = xstrdup(path);
	if (read_source(file, err) || split_into_tokens(file, err) || match_sections(file, err))
		return -EINVAL;
	*loaded = TAKE(file);
	return 0;
}

void template_file_free(struct template_file *file)
{
	if (!file)
		return;
	for (size_t i = 0; i < file->count; i++)
		free(file->tokens[i].name);
	free(file->tokens);
	free(file->source);
	free(file->path);
	free(file);
}
