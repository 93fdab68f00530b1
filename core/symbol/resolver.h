/* What the parts of a resolver share. */
#ifndef LM_SYMBOL_RESOLVER_H
#define LM_SYMBOL_RESOLVER_H

#include "symbol/binary.h"
#include "symbol/kernel.h"
#include "symbol/range_tree.h"

#include <linesman/symbol.h>

/* A file as the records identify it, and the binary that was found for it. */
struct lm_object {
	const struct lm_mapping *first; /* the mapping that introduced it */
	pid_t latest_pid; /* the process likeliest to be alive still */
	bool executable; /* some mapping of it is */
	bool sought;
	bool identified; /* a recording has been given its id */
	struct lm_binary *binary;
	const char *trouble; /* why there is none, until that has been said */
};

/* Every struct lm_mapping that a resolver hands out is one of these. */
struct lm_mapped {
	struct lm_mapping mapping;
	struct lm_object *object; /* for files and the vdso */
	/* For anonymous memory, the file mapped next below it, whose .bss it may hold. */
	const struct lm_mapped *file_below;
	/* For anonymous memory, the file whose code was mapped at its start before. */
	const struct lm_mapped *displaced;
	bool one_function; /* a KSYMBOL, whose name is the path */
};

/* The mapping of a file's code that @mapping is, or has taken the place of; or NULL. */
const struct lm_mapping *lm_mapped_code_file(const struct lm_mapping *mapping);

/* The backing of the file that @mapping is of, or whose .bss it is; 0 for none. */
uint32_t lm_mapped_image(const struct lm_mapping *mapping);

struct lm_process {
	pid_t pid;
	uint32_t space;
	bool exited;
	struct lm_range_tree ranges;
};

/* The answer for a page of one address space, while the resolver's epoch stays the same. */
struct lm_recent_range {
	struct lm_range range;
	pid_t pid;
	uint32_t epoch;
};

#define LM_RECENT_RANGE_BITS 12

struct lm_resolver {
	const struct lm_context *context;
	struct lm_resolver_options options; /* its strings are the pool's */
	struct lm_pool pool;
	struct lm_census *read_ahead; /* see lm_resolver_read_ahead() */

	struct lm_range_forest forest;
	struct lm_table processes;
	struct lm_table thread_names;
	struct lm_table backings;
	struct lm_table objects;
	uint32_t last_space;
	uint32_t last_backing;
	uint32_t epoch; /* changes with any address space */
	struct lm_range_tree kernel_ranges;

	struct lm_kernel kernel;
	struct lm_binary *binaries; /* a list of all that are open */
	struct lm_table perf_maps;
	struct lm_table warnings; /* those already given */
	struct lm_recent_range recent[1 << LM_RECENT_RANGE_BITS];
};

/*
 * As lm_resolver_find(), with the extent around @address that has the same answer. It lasts
 * until the next search.
 */
const struct lm_range *lm_resolver_find_range(struct lm_resolver *resolver, unsigned int misc,
					      pid_t pid, uint64_t address);

/* What identifies an object. The table of objects holds these. */
struct lm_object_entry {
	struct lm_object_key {
		const char *path;
		uint64_t inode;
		uint64_t generation;
		uint32_t major;
		uint32_t minor;
		uint8_t build_id[LM_BUILD_ID_LIMIT];
		uint32_t deleted;
	} key;
	struct lm_object *object;
};

/* Sets up the tables that replaying fills. */
void lm_replay_init(struct lm_resolver *resolver);

/* The build id that a recording's header gives for @path: the @index'th, if it has several. */
const struct lm_build_id *lm_recording_build_id(const struct lm_recording *recording,
						const char *path, size_t index);
/* The same for the recording that is being resolved. */
const struct lm_build_id *lm_recorded_build_id(const struct lm_resolver *resolver, const char *path,
					       size_t index);

/* These two are NULL when the recording does not say. */
const struct lm_build_id *lm_recorded_kernel_build_id(const struct lm_resolver *resolver);
const char *lm_recorded_kernel_release(const struct lm_resolver *resolver);

/* Whether the records come from the kernel that runs here, though perhaps from another boot. */
bool lm_kernel_is_running_here(const struct lm_resolver *resolver);

/* The path under which a header gives the fingerprint of the file at @path. */
const char *lm_fingerprint_path(struct lm_resolver *resolver, const char *path);

/* Gives the id of what is @mapped to the option identify_in, if that is set. */
int lm_resolver_identify(struct lm_resolver *resolver, const struct lm_mapped *mapped);

/* The binary that is @object, or NULL. The first call looks for it. Gives no warning. */
struct lm_binary *lm_object_binary(struct lm_resolver *resolver, struct lm_object *object);

/* Opens the ELF file at @path, or finds it open. It is the resolver's. */
int lm_resolver_open_binary(struct lm_resolver *resolver, const char *path,
			    struct lm_binary **binary);

/* An address of some address space, in the terms of the binary that was loaded there. */
struct lm_place {
	struct lm_binary *binary;
	uint64_t address; /* as the binary's symbols and DWARF have it */
	uint64_t bias; /* what loading added to that */
	const char *object_name;
};

/* False when no binary is known to lie at @address. */
bool lm_resolver_place(struct lm_resolver *resolver, const struct lm_mapping *mapping,
		       uint64_t address, struct lm_place *place);

/*
 * Says that fields will be asked for. Until it is stopped, a second thread indexes the DWARF of
 * one binary: the first with any that an @address is given in.
 */
void lm_resolver_read_ahead(struct lm_resolver *resolver, const struct lm_mapping *mapping,
			    uint64_t address);
void lm_resolver_stop_reading_ahead(struct lm_resolver *resolver);

#endif
