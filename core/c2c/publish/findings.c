/*
 * Two lines have one cause when the same code does the same thing to them: they have an access in
 * common, by its place in the source and its field, whatever the index. So the lines of an array,
 * or of a hundred objects of one type, make one finding, and two locks in one struct make two.
 */
#include "c2c/publish/findings.h"

#include "c2c/publish/naming.h"

/* Hashes stand for the texts. */
struct habit {
	uint64_t place;
	uint64_t field;
	uint64_t kind;
};

struct habit_entry {
	struct habit key;
	size_t rank; /* of the first line that has it, plus one */
};

/* "table[3].hits" and "table[70].hits" are alike, and so are "table+0x8" and "table+0x1c0". */
static uint64_t hash_without_indices(const char *field)
{
	uint64_t hash = 0;
	bool index = false;

	for (; field && *field && !starts_with(field, "+0x"); field++) {
		index = *field == '[' || *field == '(' || (index && *field != ']' && *field != ')');
		if (!index)
			hash = hash * 1099511628211 + (unsigned char)*field;
	}
	return hash;
}

/* The nearest call from another binary, on the path by which most samples came; 0 for none. */
static uint64_t outside_caller(const struct lm_c2c *c2c, const struct lm_row *row)
{
	const struct lm_tally_entry *best = NULL;
	uint64_t caller = 0;

	for (uint32_t i = 0; i < row->stacks.count; i++)
		if (!best || row->stacks.entries[i].first > best->first)
			best = &row->stacks.entries[i];
	for (const struct lm_frame *frame = lm_c2c_frame(c2c, best ? best->id : 0); frame;
	     frame = lm_c2c_frame(c2c, frame->callee))
		if (frame->site->mapping != row->site->mapping)
			caller = frame->site->code.address;
	return caller;
}

/* A library's function does the same for all its callers, so they are part of the place. */
static uint64_t place_of(const struct lm_c2c *c2c, const struct lm_c2c_access *access)
{
	const struct lm_row *row = lm_row_of(access);
	const struct lm_c2c_code *code = access->code;
	bool in_library = code->object && strstr(code->object, ".so");
	const char *text = code->source ?: code->symbol;

	return (text ? lm_hash_bytes(text, strlen(text)) : code->address) +
	       (in_library ? outside_caller(c2c, row) : 0);
}

/* Whether the access is part of the fight: a library's is known only with its caller. */
static bool is_telling(const struct lm_c2c_line *line, const struct lm_c2c_access *access)
{
	bool in_library = access->code->object && strstr(access->code->object, ".so");

	return !lm_c2c_is_incidental(line, access) && (access->metric || !in_library);
}

static uint64_t kind_of(const struct lm_c2c_line *line)
{
	return (lm_c2c_shares_falsely(line) ? LM_C2C_FALSE_SHARING : line->sharing) << 1 |
	       line->latent;
}

/* @leaders links each rank to a costlier one of its cause, and the costliest to itself. */
static size_t leader_of(size_t *leaders, size_t rank)
{
	while (leaders[rank] != rank)
		rank = leaders[rank] = leaders[leaders[rank]];
	return rank;
}

static int join_by_habit(struct lm_table *habits, const struct habit *habit, size_t *leaders,
			 size_t rank)
{
	struct habit_entry *entry = lm_table_add(habits, habit);
	size_t one, other;

	if (!entry)
		return -ENOMEM;
	entry->rank = entry->rank ?: rank + 1;
	one = leader_of(leaders, rank);
	other = leader_of(leaders, entry->rank - 1);
	leaders[MAX(one, other)] = MIN(one, other);
	return 0;
}

static int join_line(const struct lm_c2c *c2c, struct lm_table *habits, size_t *leaders,
		     const struct lm_c2c_line *line)
{
	for (size_t i = 0; i < line->access_count; i++) {
		const struct lm_c2c_access *access = line->accesses[i];
		struct habit habit = { .kind = kind_of(line) };

		if (!is_telling(line, access))
			continue;
		habit.place = place_of(c2c, access);
		habit.field = hash_without_indices(access->field);
		if (join_by_habit(habits, &habit, leaders, line->rank))
			return -ENOMEM;
	}
	return 0;
}

static bool has_a_cause(const struct lm_c2c_line *line)
{
	return line->sharing != LM_C2C_NOT_CONTENDED && !line->runtime;
}

static int find_leaders(const struct lm_c2c *c2c, size_t *leaders)
{
	__attribute__((cleanup(lm_table_release))) struct lm_table habits =
		LM_TABLE(struct habit, struct habit_entry);

	for (size_t rank = 0; rank < c2c->listed_count; rank++) {
		leaders[rank] = rank;
		if (has_a_cause(c2c->listed[rank]) &&
		    join_line(c2c, &habits, leaders, c2c->listed[rank]))
			return -ENOMEM;
	}
	return 0;
}

static struct lm_c2c_finding *begin_finding(struct lm_c2c *c2c, const struct lm_c2c_line *leader)
{
	struct lm_c2c_finding *finding = lm_c2c_allocate(c2c, 1, sizeof(*finding));

	if (!finding)
		return NULL;
	*finding = (struct lm_c2c_finding){ .sharing = leader->sharing, .latent = leader->latent };
	return c2c->findings[c2c->finding_count++] = finding;
}

static void add_line(struct lm_c2c_finding *finding, struct lm_c2c_line *line)
{
	line->finding = finding;
	finding->line_count++;
	finding->metric += line->metric;
	finding->share = MIN(finding->share + line->share, 1);
	finding->cpu_time_share += line->cpu_time_share;
	if (finding->cpu_time_share > 1)
		finding->cpu_time_share = 1;
}

/* Gives each finding its stretch of one array of lines. */
static int list_lines(struct lm_c2c *c2c)
{
	const struct lm_c2c_line **lines = lm_c2c_allocate(c2c, c2c->listed_count, sizeof(*lines));
	AUTOFREE size_t *next = calloc(c2c->finding_count + 1, sizeof(*next));

	if (!lines || !next)
		return -ENOMEM;
	for (size_t rank = 0; rank < c2c->finding_count; rank++) {
		c2c->findings[rank]->rank = rank;
		c2c->findings[rank]->lines = &lines[next[rank]];
		next[rank + 1] = next[rank] + c2c->findings[rank]->line_count;
	}
	for (size_t rank = 0; rank < c2c->listed_count; rank++)
		if (c2c->listed[rank]->finding)
			lines[next[c2c->listed[rank]->finding->rank]++] = c2c->listed[rank];
	return 0;
}

/* Until they are sorted, findings have their costliest line's rank. */
static int by_cost(const void *a, const void *b)
{
	const struct lm_c2c_finding *left = *(struct lm_c2c_finding *const *)a;
	const struct lm_c2c_finding *right = *(struct lm_c2c_finding *const *)b;

	return COMPARE(right->metric, left->metric) ?: COMPARE(left->rank, right->rank);
}

int lm_c2c_publish_findings(struct lm_c2c *c2c)
{
	AUTOFREE size_t *leaders = calloc(c2c->listed_count + 1, sizeof(*leaders));
	AUTOFREE struct lm_c2c_finding **led = calloc(c2c->listed_count + 1, sizeof(*led));

	c2c->findings = lm_c2c_allocate(c2c, c2c->listed_count, sizeof(*c2c->findings));
	if (!leaders || !led || !c2c->findings || find_leaders(c2c, leaders))
		return -ENOMEM;
	for (size_t rank = 0; rank < c2c->listed_count; rank++) {
		struct lm_c2c_line *line = c2c->listed[rank];
		size_t leader = leader_of(leaders, rank);

		if (!has_a_cause(line))
			continue;
		if (!led[leader])
			led[leader] = begin_finding(c2c, line);
		if (!led[leader])
			return -ENOMEM;
		led[leader]->rank = leader;
		add_line(led[leader], line);
	}
	qsort(c2c->findings, c2c->finding_count, sizeof(*c2c->findings), by_cost);
	return list_lines(c2c);
}
