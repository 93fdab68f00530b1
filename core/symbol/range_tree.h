/*
 * An address space: disjoint ranges, each with its mapping. It is a treap whose nodes are shared
 * until written, so a fork costs the same however many mappings the parent has.
 */
#ifndef LM_SYMBOL_RANGE_TREE_H
#define LM_SYMBOL_RANGE_TREE_H

#include "base/pool.h"

struct lm_mapped;

struct lm_range {
	uint64_t start;
	uint64_t end;
	const struct lm_mapped *mapped; /* NULL for a hole */
};

/* What the trees that may share nodes have in common. */
struct lm_range_forest {
	struct lm_pool *pool;
	uint32_t last_owner;
};

/* All zero is an empty tree. */
struct lm_range_tree {
	struct lm_range_node *root;
	uint32_t owner; /* it may write to the nodes that carry this; 0 for none yet */
};

/* A copy of @tree. Neither sees later changes to the other. */
struct lm_range_tree lm_range_tree_fork(struct lm_range_tree *tree);

/* Lays @range over whatever was there. After -ENOMEM the tree may lack other ranges too. */
int lm_range_tree_assign(struct lm_range_forest *forest, struct lm_range_tree *tree,
			 struct lm_range range);

/* The last range that starts at or below @address, or NULL. It may end below @address. */
const struct lm_range *lm_range_tree_floor(const struct lm_range_tree *tree, uint64_t address);

#endif
