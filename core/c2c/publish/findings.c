/*
 * Two lines have one cause when the same code does the same thing to them: they have an access in
 * common, by its place in the source and its field, whatever the index. So the lines of an array,
 * or of a hundred objects of one type, make one finding, and two locks in one struct make two.
 */
#include "c2c/publish/findings.h"

#include <math.h>

#define TELLING_ONE_IN 8
#define HABIT_LIMIT 16 /* for each line */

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

static uint64_t hash_place(const struct lm_c2c_code *code, bool by_address)
{
	const char *text = code->source ?: by_address ? NULL : code->symbol;

	return text ? lm_hash_bytes(text, strlen(text)) : code->address;
}

/*
 * Where the access is made, or 0 if that says nothing of its cause: if it costs little beside the
 * @costliest. A library's function does the same for all its callers, so they are part of the
 * place, and without them only much of the line's cost tells.
 */
static uint64_t place_of(const struct lm_c2c_line *line, const struct lm_c2c_access *access,
			 uint64_t costliest)
{
	const struct lm_c2c_code *code = access->code;

	if (access->metric * TELLING_ONE_IN < costliest)
		return 0;
	if (access->caller)
		return hash_place(code, false) + 3 * hash_place(access->caller, true);
	if (access->metric < MIN(costliest, line->metric / TELLING_ONE_IN) &&
	    (!code->source || (code->object && strstr(code->object, ".so"))))
		return 0;
	return hash_place(code, false);
}

static uint64_t costliest_access(const struct lm_c2c_line *line)
{
	uint64_t most = 0;

	for (size_t i = 0; i < line->access_count; i++)
		most = MAX(most, line->accesses[i]->metric);
	return most;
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

/* The first line with @habit, which is @rank if it is new; SIZE_MAX when out of memory. */
static size_t first_with(struct lm_table *habits, struct habit habit, size_t rank)
{
	struct habit_entry *entry = lm_table_add(habits, &habit);

	if (!entry)
		return SIZE_MAX;
	entry->rank = entry->rank ?: rank + 1;
	return entry->rank - 1;
}

static int join(size_t *leaders, size_t rank, size_t other)
{
	if (other == SIZE_MAX)
		return -ENOMEM;
	rank = leader_of(leaders, rank);
	other = leader_of(leaders, other);
	leaders[MAX(rank, other)] = MIN(rank, other);
	return 0;
}

static struct lm_spread *spread_of(const struct lm_c2c_line *line)
{
	return ((const struct lm_line_detail *)line)->spread;
}

/* A line of unknown kind goes with the first like it of any kind, and so joins no two causes. */
static int join_line(struct lm_table *habits, size_t *leaders, const struct lm_c2c_line *line)
{
	const struct habit woven = { .place = (uintptr_t)spread_of(line), .kind = UINT64_MAX };
	bool known = line->sharing != LM_C2C_SHARING_UNKNOWN;
	uint64_t costliest = costliest_access(line);
	size_t rank = line->rank, room = HABIT_LIMIT;

	if (woven.place && join(leaders, rank, first_with(habits, woven, rank)))
		return -ENOMEM;
	for (size_t i = 0; room && i < line->access_count && (known || leaders[rank] == rank);
	     i++) {
		const struct lm_c2c_access *access = line->accesses[i];
		struct habit habit = { .place = place_of(line, access, costliest),
				       .kind = kind_of(line) };

		if (!habit.place)
			continue;
		room--;
		habit.field = hash_without_indices(access->field);
		if (join(leaders, rank, first_with(habits, habit, rank)))
			return -ENOMEM;
		habit.kind = LM_C2C_SHARING_UNKNOWN;
		if (first_with(habits, habit, rank) == SIZE_MAX)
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
		    join_line(&habits, leaders, c2c->listed[rank]))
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

/* The first line of a spread brings the cost of those that are not listed. */
static void add_line(const struct lm_c2c *c2c, struct lm_c2c_finding *finding,
		     struct lm_c2c_line *line)
{
	struct lm_spread *spread = spread_of(line);

	line->finding = finding;
	finding->line_count++;
	finding->metric += line->metric;
	if (spread && !spread->in_finding) {
		finding->metric += lm_spread_unlisted_cost(spread);
		finding->extent += spread->weave.end - spread->weave.start;
		finding->stride = finding->stride ?: spread->weave.stride;
		spread->in_finding = true;
	}
	finding->share = (double)finding->metric / (double)(c2c->total_metric ?: 1);
	finding->cpu_time_share =
		lm_c2c_is_inferred(c2c)
			? MIN((double)finding->metric / (double)(c2c->tick_time ?: 1), 1)
			: NAN;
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
		add_line(c2c, led[leader], line);
	}
	qsort(c2c->findings, c2c->finding_count, sizeof(*c2c->findings), by_cost);
	return list_lines(c2c);
}
