/* Builds the tree from libyaml's events. */
#include "input/yaml_tree.h"

#include "base/memory.h"

#include <errno.h>
#include <string.h>
#include <yaml.h>

#define FILE_LIMIT (1 << 20)
#define DEPTH_LIMIT 32
/* What the tree may take once aliases are expanded, in bytes. */
#define TREE_LIMIT (16 << 20)

struct loader {
	yaml_parser_t parser;
	const char *path;
	json_t *anchors; /* name to index in @anchored */
	struct tree **anchored; /* copies, since a merged map does not outlive its merge */
	size_t anchored_count;
	size_t spent;
	struct lm_error *err;
};

static void free_node(struct tree *node)
{
	if (!node)
		return;
	for (size_t i = 0; i < node->count; i++)
		free_node(node->items[i]);
	free(node->items);
	free(node->key);
	free(node->text);
	free(node);
}

static void node_auto(struct tree **node)
{
	free_node(*node);
}
#define AUTONODE __attribute__((cleanup(node_auto))) struct tree

void tree_free(struct tree *root)
{
	if (root)
		free((char *)root->path);
	free_node(root);
}

static int charge(struct loader *loader, const struct tree *node, unsigned int depth)
{
	loader->spent += sizeof(*node) + strlen(node->text ?: "") + strlen(node->key ?: "");
	if (depth > DEPTH_LIMIT)
		return TREE_FAIL(node, loader->err, "nested more than %d levels deep", DEPTH_LIMIT);
	if (loader->spent > TREE_LIMIT)
		return TREE_FAIL(node, loader->err,
				 "the file expands to more than %d MiB; split it",
				 TREE_LIMIT >> 20);
	return 0;
}

static int copy_node(struct loader *loader, const struct tree *from, unsigned int depth,
		     struct tree **copy)
{
	AUTONODE *node = xmalloc(sizeof(*node));
	int ret;

	*node = *from;
	node->key = from->key ? xstrdup(from->key) : NULL;
	node->text = from->text ? xstrdup(from->text) : NULL;
	node->items = NULL;
	node->count = 0;
	ret = charge(loader, node, depth);
	for (size_t i = 0; !ret && i < from->count; i++)
		ret = copy_node(loader, from->items[i], depth + 1,
				APPEND(node->items, node->count));
	if (!ret)
		*copy = TAKE(node);
	return ret;
}

/* libyaml's words for these two, which cannot be seen in an editor, do not give them away. */
static const char *invisible_cause(const yaml_parser_t *parser)
{
	const unsigned char *start = parser->input.string.start;
	size_t size = parser->input.string.end - start;

	if (memmem(start, size, "\n\t", 2))
		return " (the file indents with tabs; use spaces)";
	if (memmem(start, size, "\xc2\xa0", 2))
		return " (the file has no-break spaces; use plain ones)";
	return "";
}

static int next_event(struct loader *loader, yaml_event_t *event)
{
	const yaml_parser_t *parser = &loader->parser;
	size_t line;

	if (yaml_parser_parse(&loader->parser, event))
		return 0;
	line = parser->problem_mark.line + 1;
	if (parser->error == YAML_READER_ERROR) {
		for (size_t i = 0; i < parser->problem_offset; i++)
			line += parser->input.string.start[i] == '\n';
	}
	if (parser->context && parser->context_mark.line + 1 != line)
		return LM_FAIL(loader->err, -EINVAL,
			       "%s:%zu: not valid YAML%s: %s, %s from line %zu", loader->path, line,
			       invisible_cause(parser), parser->problem, parser->context,
			       parser->context_mark.line + 1);
	return LM_FAIL(loader->err, -EINVAL, "%s:%zu: not valid YAML%s: %s", loader->path, line,
		       invisible_cause(parser), parser->problem ?: "out of memory");
}

static int read_node(struct loader *loader, unsigned int depth, struct tree **result);

/* Gives @map those entries of @from, a map or a list of maps, whose keys it lacks. */
static int merge(struct loader *loader, struct tree *map, const struct tree *from, json_t *keys,
		 unsigned int depth)
{
	int ret = 0;

	if (from->kind == TREE_SCALAR)
		return TREE_FAIL(from, loader->err, "<< takes a mapping or a list of mappings");
	for (size_t i = 0; !ret && i < from->count; i++) {
		const struct tree *item = from->items[i];

		if (from->kind == TREE_LIST) {
			ret = merge(loader, map, item, keys, depth);
		} else if (!json_object_get(keys, item->key)) {
			json_object_set_new(keys, item->key, json_integer(item->key_line));
			ret = copy_node(loader, item, depth + 1, APPEND(map->items, map->count));
		}
	}
	return ret;
}

static int read_map(struct loader *loader, unsigned int depth, struct tree *map)
{
	json_auto_t *keys = json_object();
	AUTONODE *merged = NULL;

	for (;;) {
		AUTONODE *key = NULL;
		struct tree *value = NULL;
		int ret = read_node(loader, depth + 1, &key);

		if (ret)
			return ret;
		if (!key)
			return merged ? merge(loader, map, merged, keys, depth) : 0;
		if (key->kind != TREE_SCALAR)
			return TREE_FAIL(key, loader->err, "a key must be plain text");
		if (json_object_get(keys, key->text))
			return TREE_FAIL(key, loader->err, "'%s' was already given on line %lld",
					 key->text,
					 json_integer_value(json_object_get(keys, key->text)));
		json_object_set_new(keys, key->text, json_integer(key->line));
		ret = read_node(loader, depth + 1, &value);
		if (ret || !value)
			return ret;
		if (strcmp(key->text, "<<") == 0) {
			merged = value;
			continue;
		}
		value->key = TAKE(key->text);
		value->key_line = key->line;
		*APPEND(map->items, map->count) = value;
	}
}

static int read_list(struct loader *loader, unsigned int depth, struct tree *list)
{
	for (;;) {
		struct tree *item = NULL;
		int ret = read_node(loader, depth + 1, &item);

		if (ret || !item)
			return ret;
		*APPEND(list->items, list->count) = item;
	}
}

static int read_alias(struct loader *loader, const char *name, unsigned int line,
		      unsigned int depth, struct tree **result)
{
	const json_t *index = json_object_get(loader->anchors, name);

	if (!index)
		return LM_FAIL(loader->err, -EINVAL,
			       "%s:%u: there is no anchor &%s above; quote text that starts with *",
			       loader->path, line, name);
	return copy_node(loader, loader->anchored[json_integer_value(index)], depth, result);
}

/* Sets @result to NULL at the end of the list, map or document that is being read. */
static int read_node(struct loader *loader, unsigned int depth, struct tree **result)
{
	__attribute__((cleanup(yaml_event_delete))) yaml_event_t event = { 0 };
	AUTONODE *node = xcalloc(1, sizeof(*node));
	const yaml_char_t *anchor, *tag;
	int ret = next_event(loader, &event);

	*result = NULL;
	if (ret)
		return ret;
	node->path = loader->path;
	node->line = event.start_mark.line + 1;
	switch (event.type) {
	case YAML_ALIAS_EVENT:
		return read_alias(loader, (char *)event.data.alias.anchor, node->line, depth,
				  result);
	case YAML_SCALAR_EVENT:
		anchor = event.data.scalar.anchor;
		tag = event.data.scalar.tag;
		node->text = xstrdup((char *)event.data.scalar.value);
		node->quoted = event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
		node->folded = !node->quoted && event.end_mark.line > event.start_mark.line;
		if (strlen(node->text) != event.data.scalar.length)
			return TREE_FAIL(node, loader->err, "text cannot hold a NUL character");
		break;
	case YAML_SEQUENCE_START_EVENT:
		anchor = event.data.sequence_start.anchor;
		tag = event.data.sequence_start.tag;
		node->kind = TREE_LIST;
		break;
	case YAML_MAPPING_START_EVENT:
		anchor = event.data.mapping_start.anchor;
		tag = event.data.mapping_start.tag;
		node->kind = TREE_MAP;
		break;
	default:
		return 0;
	}
	if (tag)
		return TREE_FAIL(node, loader->err,
				 "'%s' is a YAML tag, which has no use here; quote the text", tag);
	ret = charge(loader, node, depth);
	if (!ret && node->kind != TREE_SCALAR)
		ret = (node->kind == TREE_MAP ? read_map : read_list)(loader, depth, node);
	if (!ret && anchor) {
		json_object_set_new(loader->anchors, (const char *)anchor,
				    json_integer(loader->anchored_count));
		ret = copy_node(loader, node, 0, APPEND(loader->anchored, loader->anchored_count));
	}
	if (!ret)
		*result = TAKE(node);
	return ret;
}

/* Reads an event that frames a document. Returns its type, or a negative errno. */
static int read_frame(struct loader *loader, unsigned int *line)
{
	__attribute__((cleanup(yaml_event_delete))) yaml_event_t event = { 0 };
	int ret = next_event(loader, &event);

	*line = event.start_mark.line + 1;
	return ret ?: (int)event.type;
}

static int read_document(struct loader *loader, struct tree **root)
{
	AUTONODE *node = NULL;
	unsigned int line;
	int type;

	while ((type = read_frame(loader, &line)) != YAML_STREAM_END_EVENT) {
		if (type == YAML_DOCUMENT_START_EVENT && node)
			return LM_FAIL(loader->err, -EINVAL,
				       "%s:%u: a second document starts here; give it its own file",
				       loader->path, line);
		if (type == YAML_DOCUMENT_START_EVENT)
			type = read_node(loader, 0, &node);
		if (type < 0)
			return type;
	}
	if (!node) {
		node = xmalloc(sizeof(*node));
		*node = (struct tree){ .path = loader->path, .line = 1, .text = xstrdup("") };
	}
	*root = TAKE(node);
	return 0;
}

/* Drops blanks from the ends of lines: YAML refuses a tab on a line that is otherwise empty. */
static size_t trim_lines(char *to, const char *from, size_t size)
{
	bool utf16 = size >= 2 && (unsigned char)from[0] >= 0xfe;
	size_t length = 0;

	for (size_t i = 0; i <= size; i++) {
		if (!utf16 && (i == size || from[i] == '\n' || from[i] == '\r')) {
			while (length && (to[length - 1] == ' ' || to[length - 1] == '\t'))
				length--;
		}
		if (i < size)
			to[length++] = from[i];
	}
	return length;
}

int tree_parse(const char *path, const char *bytes, size_t size, struct tree **root,
	       struct lm_error *err)
{
	AUTOFREE char *own_path = xstrdup(path);
	AUTOFREE char *trimmed = xmalloc(size);
	json_auto_t *anchors = json_object();
	struct loader loader = { .path = own_path, .anchors = anchors, .err = err };
	int ret;

	if (size > FILE_LIMIT)
		return LM_FAIL(err, -EFBIG, "%s:1: the file is larger than %d MiB; split it", path,
			       FILE_LIMIT >> 20);
	if (!yaml_parser_initialize(&loader.parser))
		return LM_FAIL(err, -ENOMEM, "out of memory");
	yaml_parser_set_input_string(&loader.parser, (unsigned char *)trimmed,
				     trim_lines(trimmed, bytes, size));
	ret = read_document(&loader, root);
	yaml_parser_delete(&loader.parser);
	for (size_t i = 0; i < loader.anchored_count; i++)
		free_node(loader.anchored[i]);
	free(loader.anchored);
	if (!ret)
		(*root)->path = TAKE(own_path);
	return ret;
}

int tree_load(const char *path, struct tree **root, struct lm_error *err)
{
	AUTOFREE char *bytes = xmalloc(FILE_LIMIT + 1);
	FILE *file = fopen(path, "re");
	size_t size;
	int failure;

	if (!file)
		return LM_FAIL_SYSTEM(err, errno, "cannot read %s", path);
	size = fread(bytes, 1, FILE_LIMIT + 1, file);
	failure = ferror(file) ? errno : 0;
	fclose(file);
	if (failure)
		return LM_FAIL_SYSTEM(err, failure, "cannot read %s", path);
	return tree_parse(path, bytes, size, root, err);
}
