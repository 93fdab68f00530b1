#include "synth/task_iterator.h"

#include "base/array.h"
#include "language.h"
#include "synth/kernel_types.h"

#include <linux/bpf.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

DEFINE_AUTO(lm_kernel_types);

#define FIRST_PID_NAMESPACE 0xeffffffc /* its inode number */
#define CHAIN_LIMIT 4
#define READ_SIZE 32768

/* Registers. The program builds its struct lm_iterated_thread at the top of its stack. */
enum {
	RESULT,
	CONTEXT,
	VALUE,
	SIZE,
	TASK = 6,
	PROXY,
	STACK = 10
};

#define FIELD(name) \
	((int)offsetof(struct lm_iterated_thread, name) - (int)sizeof(struct lm_iterated_thread))

struct assembly {
	const struct lm_kernel_types *types;
	struct bpf_insn code[128];
	uint32_t length;
	bool failed; /* the kernel lacks a member */
};

static struct bpf_insn *emit(struct assembly *assembly, uint8_t operation, uint8_t target,
			     uint8_t source, int16_t offset, int32_t value)
{
	assembly->code[assembly->length] =
		(struct bpf_insn){ operation, target, source, offset, value };
	return &assembly->code[assembly->length++];
}

static void load(struct assembly *assembly, uint8_t size, uint8_t target, uint8_t base,
		 uint32_t offset)
{
	assembly->failed |= offset > INT16_MAX;
	emit(assembly, BPF_LDX | BPF_MEM | size, target, base, (int16_t)offset, 0);
}

static void copy(struct assembly *assembly, uint8_t size, int field, uint8_t base, uint32_t offset)
{
	load(assembly, size, VALUE, base, offset);
	emit(assembly, BPF_STX | BPF_MEM | size, STACK, VALUE, (int16_t)field, 0);
}

static void store(struct assembly *assembly, int field, int32_t value)
{
	emit(assembly, BPF_ST | BPF_MEM | BPF_W, STACK, 0, (int16_t)field, value);
}

/* Makes @jump go to the instruction that comes next. */
static void land(struct assembly *assembly, struct bpf_insn *jump)
{
	jump->off = (int16_t)(&assembly->code[assembly->length] - jump - 1);
}

static struct lm_kernel_member member(struct assembly *assembly, uint32_t type, const char *name)
{
	struct lm_kernel_member found = lm_kernel_member(assembly->types, type, name);

	assembly->failed |= !found.type;
	return found;
}

/*
 * Copies the 32 bits that a chain of members leads to from @base, unless a pointer on the way is
 * null. The chain ends with NULL. @type is that of @base.
 */
static void follow(struct assembly *assembly, int field, uint8_t base, uint32_t type,
		   const char *const *chain)
{
	struct bpf_insn *if_null[CHAIN_LIMIT];
	size_t pointers = 0;
	uint32_t offset = 0;

	for (; *chain; chain++) {
		struct lm_kernel_member next = member(assembly, type, *chain);

		type = next.type;
		offset += next.offset;
		if (!next.is_pointer)
			continue;
		load(assembly, BPF_DW, VALUE, base, offset);
		if_null[pointers++] = emit(assembly, BPF_JMP | BPF_JEQ | BPF_K, VALUE, 0, 0, 0);
		base = VALUE;
		offset = 0;
	}
	copy(assembly, BPF_W, field, base, offset);
	while (pointers)
		land(assembly, if_null[--pointers]);
}

#define FOLLOW(assembly, field, base, type, ...)   \
	follow(assembly, FIELD(field), base, type, \
	       (const char *const[CHAIN_LIMIT + 1]){ __VA_ARGS__ })

/* A thread that exits or changes a namespace frees its proxy, so that is looked at again. */
static void copy_namespaces(struct assembly *assembly, uint32_t task)
{
	struct lm_kernel_member proxy = member(assembly, task, "nsproxy");
	struct bpf_insn *if_none, *if_unchanged;

	FOLLOW(assembly, namespaces[USER_NS_INDEX], TASK, task, "real_cred", "user_ns", "ns",
	       "inum");
	load(assembly, BPF_DW, PROXY, TASK, proxy.offset);
	if_none = emit(assembly, BPF_JMP | BPF_JEQ | BPF_K, PROXY, 0, 0, 0);
	FOLLOW(assembly, namespaces[NET_NS_INDEX], PROXY, proxy.type, "net_ns", "ns", "inum");
	FOLLOW(assembly, namespaces[UTS_NS_INDEX], PROXY, proxy.type, "uts_ns", "ns", "inum");
	FOLLOW(assembly, namespaces[IPC_NS_INDEX], PROXY, proxy.type, "ipc_ns", "ns", "inum");
	FOLLOW(assembly, namespaces[MNT_NS_INDEX], PROXY, proxy.type, "mnt_ns", "ns", "inum");
	FOLLOW(assembly, namespaces[CGROUP_NS_INDEX], PROXY, proxy.type, "cgroup_ns", "ns", "inum");
	load(assembly, BPF_DW, VALUE, TASK, proxy.offset);
	if_unchanged = emit(assembly, BPF_JMP | BPF_JEQ | BPF_X, VALUE, PROXY, 0, 0);
	store(assembly, FIELD(namespaces[MNT_NS_INDEX]), 0);
	land(assembly, if_none);
	land(assembly, if_unchanged);
}

/* The context is the parameters of @function: the iterator's state, and a task or at last NULL. */
static void assemble(struct assembly *assembly, uint32_t function)
{
	uint32_t state_type = lm_kernel_parameter(assembly->types, function, 0);
	uint32_t task = lm_kernel_parameter(assembly->types, function, 1);
	uint32_t name = member(assembly, task, "comm").offset;
	struct bpf_insn *if_past_the_last, *if_no_memory;

	load(assembly, BPF_DW, TASK, CONTEXT, sizeof(uint64_t));
	if_past_the_last = emit(assembly, BPF_JMP | BPF_JEQ | BPF_K, TASK, 0, 0, 0);
	for (int field = FIELD(tid); field < 0; field += sizeof(uint32_t))
		store(assembly, field, 0);
	copy(assembly, BPF_DW, FIELD(name), TASK, name);
	copy(assembly, BPF_DW, FIELD(name[8]), TASK, name + 8);
	FOLLOW(assembly, tid, TASK, task, "pid");
	FOLLOW(assembly, pid, TASK, task, "tgid");
	FOLLOW(assembly, parent, TASK, task, "real_parent", "tgid");
	load(assembly, BPF_DW, VALUE, TASK, member(assembly, task, "mm").offset);
	if_no_memory = emit(assembly, BPF_JMP | BPF_JEQ | BPF_K, VALUE, 0, 0, 0);
	store(assembly, FIELD(has_memory), 1);
	land(assembly, if_no_memory);
	copy_namespaces(assembly, task);

	load(assembly, BPF_DW, CONTEXT, CONTEXT, 0);
	load(assembly, BPF_DW, CONTEXT, CONTEXT, member(assembly, state_type, "seq").offset);
	emit(assembly, BPF_ALU64 | BPF_MOV | BPF_X, VALUE, STACK, 0, 0);
	emit(assembly, BPF_ALU64 | BPF_ADD, VALUE, 0, 0, FIELD(name));
	emit(assembly, BPF_ALU64 | BPF_MOV | BPF_K, SIZE, 0, 0, sizeof(struct lm_iterated_thread));
	emit(assembly, BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_seq_write);
	land(assembly, if_past_the_last);
	emit(assembly, BPF_ALU64 | BPF_MOV | BPF_K, RESULT, 0, 0, 0);
	emit(assembly, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

/* A task's own number is the one that it has there. */
static bool is_in_first_pid_namespace(void)
{
	struct stat status;

	return !stat("/proc/self/ns/pid", &status) && status.st_ino == FIRST_PID_NAMESPACE;
}

static int load_program(const struct assembly *assembly, uint32_t function)
{
	union bpf_attr request;

	memset(&request, 0, sizeof(request));
	request.prog_type = BPF_PROG_TYPE_TRACING;
	request.expected_attach_type = BPF_TRACE_ITER;
	request.attach_btf_id = function;
	request.insns = (uintptr_t)assembly->code;
	request.insn_cnt = assembly->length;
	request.license = (uintptr_t) "Dual MIT/GPL";
	strcpy(request.prog_name, "linesman_synth");
	return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof(request));
}

/* A descriptor, or -1 with errno set. */
static int open_iterator(int program)
{
	AUTOCLOSE int link = -1;
	union bpf_attr request;

	memset(&request, 0, sizeof(request));
	request.link_create.prog_fd = program;
	request.link_create.attach_type = BPF_TRACE_ITER;
	link = (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));
	if (link < 0)
		return -1;
	memset(&request, 0, sizeof(request));
	request.iter_create.link_fd = link;
	return (int)syscall(SYS_bpf, BPF_ITER_CREATE, &request, sizeof(request));
}

static int read_threads(int fd, struct lm_iterated_thread **threads, size_t *count)
{
	AUTOFREE char *bytes = NULL;
	size_t size = 0, capacity = 0;
	ssize_t length;

	do {
		if (lm_array_reserve(&bytes, &capacity, size + READ_SIZE, 1))
			return -ENOMEM;
		length = TEMP_FAILURE_RETRY(read(fd, bytes + size, READ_SIZE));
		if (length < 0)
			return -errno;
		size += length;
	} while (length);
	*threads = (void *)TAKE(bytes);
	*count = size / sizeof(**threads);
	return 0;
}

int lm_iterate_tasks(struct lm_iterated_thread **threads, size_t *count)
{
	AUTO(lm_kernel_types) *types =
		!geteuid() && is_in_first_pid_namespace() ? lm_kernel_types_open() : NULL;
	uint32_t function = types ? lm_kernel_function(types, "bpf_iter_task") : 0;
	struct assembly assembly = { .types = types };
	AUTOCLOSE int program = -1;
	AUTOCLOSE int fd = -1;

	if (!function)
		return -ENOTSUP;
	assemble(&assembly, function);
	if (assembly.failed)
		return -ENOENT;
	program = load_program(&assembly, function);
	fd = program < 0 ? -1 : open_iterator(program);
	return fd < 0 ? -errno : read_threads(fd, threads, count);
}
