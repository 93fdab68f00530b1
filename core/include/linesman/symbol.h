/*
 * From addresses to names: address spaces replayed from records, symbols, source lines, fields.
 *
 * Feed a resolver the records in time order, and find each sample's mappings as it goes by. That
 * is cheap and opens no file. Ask for names later, and only for what is printed. Everything that
 * a resolver hands out stays valid and unchanged until it is freed, and equal strings have equal
 * pointers.
 *
 * A name that cannot be had is NULL. A file that is missing, or is not the one that was recorded,
 * gives one warning through the context and no names. Nothing is fetched from the network.
 */
#ifndef LINESMAN_SYMBOL_H
#define LINESMAN_SYMBOL_H

#include <linesman/record.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lm_resolver;

struct lm_resolver_options {
	size_t size;
	/* Gives the build ids and the kernel's release. It must last while names are asked for. */
	const struct lm_recording *recording;
	const char *symfs; /* a folder that stands for the recorded machine's root */
	const char *vmlinux; /* the kernel image, in place of /proc/kallsyms */
	const char *kallsyms; /* a saved copy of the recorded machine's /proc/kallsyms */
	bool live; /* the records come from this machine, now: look in each process's own root */
	bool mangled; /* leave C++ and Rust names as the linker has them */
	/*
	 * For a live resolver: the recording that gets each binary's id as soon as it is mapped, as
	 * by lm_resolver_save_build_ids(). Pass a record here before its writer gets it.
	 */
	struct lm_recording *identify_in;
};

/* Fails when @options name a symfs, vmlinux or kallsyms that cannot be used. */
LM_API int lm_resolver_new(const struct lm_context *context,
			   const struct lm_resolver_options *options, struct lm_resolver **resolver,
			   struct lm_error *err);
LM_API void lm_resolver_free(struct lm_resolver *resolver);

/* Applies an MMAP, MMAP2, COMM, FORK, EXIT or KSYMBOL record. Ignores every other type. */
LM_API int lm_resolver_add(struct lm_resolver *resolver, const struct lm_record *record,
			   struct lm_error *err);

/* A sink that passes each record to lm_resolver_add(). */
LM_API struct lm_sink lm_resolver_sink(struct lm_resolver *resolver);

/*
 * Adds to @recording the build id of each file that was mapped executable, and of the kernel if it
 * was mapped, so that a later report can tell whether they have changed. A file without one gets a
 * checksum instead. For a live resolver.
 */
LM_API int lm_resolver_save_build_ids(struct lm_resolver *resolver, struct lm_recording *recording,
				      struct lm_error *err);

/* The name that thread @tid has now, or NULL. */
LM_API const char *lm_resolver_thread_name(const struct lm_resolver *resolver, pid_t tid);

/*
 * The number of the address space that process @pid has now, or 0 when it is unknown. An exec or
 * a reused pid gives a new number.
 */
LM_API uint32_t lm_resolver_space(const struct lm_resolver *resolver, pid_t pid);

enum lm_mapping_kind {
	LM_MAPPING_FILE, /* also memfd, System V and shared anonymous memory, which have inodes */
	LM_MAPPING_ANONYMOUS, /* also .bss, thread stacks, malloc's arenas and JIT code */
	LM_MAPPING_HEAP,
	LM_MAPPING_STACK, /* of the main thread */
	LM_MAPPING_VDSO,
	LM_MAPPING_SPECIAL, /* [vvar], [vsyscall] and their like */
	LM_MAPPING_KERNEL,
	LM_MAPPING_MODULE,
};

/* A mapping as it was made. Later ones may have replaced any part of it. */
struct lm_mapping {
	uint64_t start;
	uint64_t end; /* exclusive */
	uint64_t offset; /* of @start in the backing object */
	const char *path; /* as recorded, less " (deleted)" */
	const char *name; /* for reports: "libc.so.6", "[heap]", "[anon]", "[kernel.kallsyms]" */
	enum lm_mapping_kind kind;
	uint32_t protection; /* PROT_READ, PROT_WRITE, PROT_EXEC */
	bool shared; /* MAP_SHARED */
	bool deleted;
	pid_t pid; /* -1 in the kernel */
	uint32_t space; /* see lm_resolver_space(); 0 in the kernel. A forked child has its own */
	/*
	 * A number for the backing object, the same in every process that maps it, or 0 for none.
	 * Two shared mappings reach the same byte when this and the offset in it are equal.
	 */
	uint32_t backing;
	uint32_t major; /* these are 0 when the record had none */
	uint32_t minor;
	uint64_t inode;
	uint64_t generation;
	struct lm_build_id build_id;
};

/*
 * The mapping that holds @address now, or NULL. @misc is the sample's, of which only the
 * PERF_RECORD_MISC_CPUMODE_MASK bits count: user mode looks in process @pid and kernel mode in the
 * kernel. Guest and hypervisor addresses are in no mapping.
 */
LM_API const struct lm_mapping *lm_resolver_find(struct lm_resolver *resolver, unsigned int misc,
						 pid_t pid, uint64_t address);

/*
 * The same for a sample's ADDR, which may lie on the other side: the kernel touches user memory,
 * and a traced branch enters the kernel.
 */
LM_API const struct lm_mapping *lm_resolver_find_target(struct lm_resolver *resolver,
							unsigned int misc, pid_t pid,
							uint64_t address);

/* In the functions below, @mapping is what was found for @address. It may be NULL. */

struct lm_symbol {
	const char *name; /* demangled, without parameters: "ns::Worker::run", "memcpy@plt" */
	const char *linkage_name;
	const char *object; /* the mapping's name, or for .bss that of its file */
	uint64_t start; /* in the address space of the mapping */
	uint64_t size;
	bool function;
};

/* The function or variable around @address, from the symbol tables, kallsyms or a perf map. */
LM_API const struct lm_symbol *lm_resolver_symbol(struct lm_resolver *resolver,
						  const struct lm_mapping *mapping,
						  uint64_t address);

/* Where the recorded kernel had @name. -ENOENT when it had none, -ENODATA without its symbols. */
LM_API int lm_resolver_kernel_address(struct lm_resolver *resolver, const char *name,
				      uint64_t *address, struct lm_error *err);

enum lm_language {
	LM_LANGUAGE_UNKNOWN,
	LM_LANGUAGE_C,
	LM_LANGUAGE_CXX,
	LM_LANGUAGE_RUST,
	LM_LANGUAGE_GO,
	LM_LANGUAGE_FORTRAN,
};

/* A place in the source, and the places that it was inlined into. */
struct lm_source {
	const char *path;
	const char *file; /* the last part of @path */
	unsigned int line;
	const char *function; /* NULL when unknown */
	bool system; /* in a header of the compiler or the system, such as <atomic> */
	const struct lm_source *caller; /* NULL unless @function is inlined here */
	enum lm_language language; /* of the unit that it was compiled in */
};

/* The innermost source line of the instruction at @address. */
LM_API const struct lm_source *lm_resolver_source(struct lm_resolver *resolver,
						  const struct lm_mapping *mapping,
						  uint64_t address);

/* The first of @source and its callers that is the user's own; the outermost when none is. */
LM_API const struct lm_source *lm_source_user(const struct lm_source *source);

/* Machine code, as the file has it. */
struct lm_code {
	uint64_t start; /* in the address space of the mapping; an instruction starts here */
	size_t size;
	const uint8_t *bytes; /* the same pointer for every mapping of the file: a key for caches */
	unsigned int machine; /* EM_X86_64, EM_AARCH64, EM_386 */
};

/*
 * The function around @address: its symbol or, in stripped code, its .eh_frame range. Reads no
 * debug information. NULL for JIT code, and for the kernel without a vmlinux.
 */
LM_API const struct lm_code *lm_resolver_code(struct lm_resolver *resolver,
					      const struct lm_mapping *mapping, uint64_t address);

/* The part of an object that holds some byte. */
struct lm_field {
	/* "table[3].stats.hits", "struct worker.sum"; without DWARF, "table+0xc8" */
	const char *name;
	const char *type; /* "uint64_t", "std::atomic<long>"; NULL for padding and without DWARF */
	const char *object; /* "table", "struct worker" */
	const char *object_type; /* "struct entry[8]"; NULL without DWARF */
	const struct lm_source *declared; /* the variable, or else the type; may be NULL */
	const struct lm_source *member_declared; /* the innermost member; may be NULL */
	uint64_t object_size;
	uint64_t offset; /* of the byte that was asked for, in the object */
	uint64_t start; /* of the field, in the object */
	uint64_t size;
	bool padding; /* between or after members; @name is that of what holds it */
};

/*
 * The field of a global or static variable at @address. @width is that of the access, or 0 when
 * unknown; it chooses among a union's members. Atomics and locks are single fields. To lay out a
 * cache line, step from each field to its end.
 */
LM_API const struct lm_field *lm_resolver_field(struct lm_resolver *resolver,
						const struct lm_mapping *mapping, uint64_t address,
						unsigned int width);

struct lm_struct_member {
	const char *name; /* NULL for a base class or an anonymous member */
	const char *declaration; /* "char text[8]", "hits: u64"; NULL when it cannot be spelled */
	uint64_t offset;
	uint64_t size;
};

/* The definition of a struct or a class. */
struct lm_struct {
	const char *name; /* as a field's object_type: "struct stats", "app::Pool", "stats_t" */
	const char *tag; /* "stats", "Pool"; NULL when it has none */
	const struct lm_source *declared; /* may be NULL */
	enum lm_language language;
	uint64_t size;
	const struct lm_struct_member *const *members; /* none when some have no fixed place */
	size_t member_count;
	bool has_more; /* than members: functions, types or static variables */
};

enum lm_base_kind {
	LM_BASE_REGISTER, /* the register holds the pointer */
	LM_BASE_SLOT, /* it was loaded from register + slot: a frame slot, or another's member */
	LM_BASE_GLOBAL, /* it was loaded from the address in slot */
};

/* How an instruction formed its address: a pointer plus a displacement. */
struct lm_operand_origin {
	size_t size;
	enum lm_base_kind kind;
	unsigned int dwarf_register;
	int64_t slot;
	int64_t displacement;
	unsigned int width; /* of the access, or 0 */
	bool indexed; /* an unknown multiple of an element's size was added too */
	bool element; /* the displacement includes one, and may lead to a later object of an array
		       */
};

/*
 * The type and field of a heap or stack object, from the variable that @origin's register or slot
 * held just before the instruction at @ip ran. @mapping is that of @ip.
 */
LM_API const struct lm_field *lm_resolver_operand_field(struct lm_resolver *resolver,
							const struct lm_mapping *mapping,
							uint64_t ip,
							const struct lm_operand_origin *origin);

/* The field at @offset in the object that @field is part of; NULL past its end. */
LM_API const struct lm_field *lm_resolver_sibling_field(struct lm_resolver *resolver,
							const struct lm_field *field,
							uint64_t offset);

/* The sample_regs_user that lm_resolver_unwind() needs; 0 where it knows no way to unwind. */
LM_API uint64_t lm_unwind_registers(void);

/*
 * The user-space call chain of a sample of this machine's architecture, from its registers and
 * stack, and without frame pointers. Writes the IP and then return addresses, as far as the
 * sampled stack reaches, and returns how many.
 */
LM_API size_t lm_resolver_unwind(struct lm_resolver *resolver, const struct lm_sample *sample,
				 uint64_t *chain, size_t limit);

#ifdef __cplusplus
}
#endif

#endif
