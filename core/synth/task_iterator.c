#include "synth/task_iterator.h"

#include "language.h"
#include "synth/kernel_types.h"

#include <linux/bpf.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

DEFINE_AUTO(lm_kernel_types);

/* The task member of union bpf_iter_link_info, which older headers lack. */
struct scope {
	uint32_t tid, pid, pidfd;
};

#define FIRST_PID_NAMESPACE 0xeffffffc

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
	struct bpf_insn code[64];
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

static void clear(struct assembly *assembly, int field)
{
	emit(assembly, BPF_ST | BPF_MEM | BPF_W, STACK, 0, (int16_t)field, 0);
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

/* A thread that exits or changes a namespace frees its proxy, so that is looked at again. */
static void copy_namespaces(struct assembly *assembly, uint32_t task_type)
{
	static const char *const names[NR_NAMESPACES] = {
		[NET_NS_INDEX] = "net_ns",	 [UTS_NS_INDEX] = "uts_ns",
		[IPC_NS_INDEX] = "ipc_ns",	 [MNT_NS_INDEX] = "mnt_ns",
		[CGROUP_NS_INDEX] = "cgroup_ns",
	};
	struct lm_kernel_member proxy = member(assembly, task_type, "nsproxy");
	struct bpf_insn *if_none, *if_unchanged;

	for (int i = 0; i < NR_NAMESPACES; i++)
		clear(assembly, FIELD(namespaces) + i * (int)sizeof(uint32_t));
	load(assembly, BPF_DW, PROXY, TASK, proxy.offset);
	if_none = emit(assembly, BPF_JMP | BPF_JEQ | BPF_K, PROXY, 0, 0, 0);
	for (int i = 0; i < NR_NAMESPACES; i++) {
		struct lm_kernel_member namespace, common;

		if (!names[i])
			continue;
		namespace = member(assembly, proxy.type, names[i]);
		common = member(assembly, namespace.type, "ns");
		load(assembly, BPF_DW, VALUE, PROXY, namespace.offset);
		copy(assembly, BPF_W, FIELD(namespaces) + i * (int)sizeof(uint32_t), VALUE,
		     common.offset + member(assembly, common.type, "inum").offset);
	}
	load(assembly, BPF_DW, VALUE, TASK, proxy.offset);
	if_unchanged = emit(assembly, BPF_JMP | BPF_JEQ | BPF_X, VALUE, PROXY, 0, 0);
	clear(assembly, FIELD(namespaces[MNT_NS_INDEX]));
	land(assembly, if_none);
	land(assembly, if_unchanged);
}

/* The context is the parameters of @function: the iterator's state, and a task or at last NULL. */
static void assemble(struct assembly *assembly, uint32_t function)
{
	uint32_t state_type = lm_kernel_parameter(assembly->types, function, 0);
	uint32_t task_type = lm_kernel_parameter(assembly->types, function, 1);
	uint32_t name = member(assembly, task_type, "comm").offset;
	struct bpf_insn *if_past_the_last;

	load(assembly, BPF_DW, TASK, CONTEXT, sizeof(uint64_t));
	if_past_the_last = emit(assembly, BPF_JMP | BPF_JEQ | BPF_K, TASK, 0, 0, 0);
	copy(assembly, BPF_DW, FIELD(name), TASK, name);
	copy(assembly, BPF_DW, FIELD(name[8]), TASK, name + 8);
	copy(assembly, BPF_W, FIELD(tid), TASK, member(assembly, task_type, "pid").offset);
	copy_namespaces(assembly, task_type);

	load(assembly, BPF_DW, CONTEXT, CONTEXT, 0);
	load(assembly, BPF_DW, CONTEXT, CONTEXT, member(assembly, state_type, "seq").offset);
	emit(assembly, BPF_ALU64 | BPF_MOV | BPF_X, VALUE, STACK, 0, 0);
	emit(assembly, BPF_ALU64 | BPF_ADD | BPF_K, VALUE, 0, 0, FIELD(name));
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

int lm_task_iterator_load(void)
{
	AUTO(lm_kernel_types) *types =
		!geteuid() && is_in_first_pid_namespace() ? lm_kernel_types_open() : NULL;
	struct assembly assembly = { .types = types };
	uint32_t function;

	if (!types)
		return -1;
	function = lm_kernel_function(types, "bpf_iter_task");
	assemble(&assembly, function);
	return assembly.failed ? -1 : load_program(&assembly, function);
}

static int open_iterator(int program, pid_t pid)
{
	struct scope scope = { .pid = pid };
	AUTOCLOSE int link = -1;
	union bpf_attr request;

	memset(&request, 0, sizeof(request));
	request.link_create.prog_fd = program;
	request.link_create.attach_type = BPF_TRACE_ITER;
	request.link_create.iter_info = (uintptr_t)&scope;
	request.link_create.iter_info_len = sizeof(scope);
	link = (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));
	if (link < 0)
		return -1;
	memset(&request, 0, sizeof(request));
	request.iter_create.link_fd = link;
	return (int)syscall(SYS_bpf, BPF_ITER_CREATE, &request, sizeof(request));
}

/*
 * The kernel goes from the oldest thread to the youngest, and ends without a word when the one
 * that it stands on exits. Whoever gets @count of them has passed all that there were.
 */
struct lm_iterated_thread *lm_task_iterator_read(int program, pid_t pid, size_t count)
{
	AUTOFREE struct lm_iterated_thread *threads = calloc(count, sizeof(*threads));
	AUTOCLOSE int fd = threads ? open_iterator(program, pid) : -1;

	if (fd < 0)
		return NULL;
	for (size_t got = 0, size = count * sizeof(*threads); got < size;) {
		ssize_t length = TEMP_FAILURE_RETRY(read(fd, (char *)threads + got, size - got));

		if (length <= 0)
			return NULL;
		got += length;
	}
	return TAKE(threads);
}
