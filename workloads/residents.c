/*
 * Sets up threads, mappings or namespaces, states them, and holds still between begin and end.
 * Names and paths are stated in hex after an x, since they hold every awkward byte:
 *
 *   task TID xNAME
 *   namespace TID INDEX DEVICE INODE
 *   mapping START SIZE PROTECTION SHARED OFFSET INODE xPATH
 */
#include "old_headers.h"
#include "support/arguments.h"
#include "support/memory.h"
#include "support/threads.h"
#include "support/truth.h"
#include "temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define HUGE_PAGE (2UL << 20)

/* Each fits the 15 bytes of a thread's name, and makes a file's name too. */
static const char *const awkward_names[] = {
	"plain",       "two words",	   " edges ",	  "a) S 1 (b",	     "[heap]",
	"new\nline",   "ends\n",	   "tab\there",	  "back\\012slash",  "\nTgid:\t1",
	"caf\xc3\xa9", "\xff\x01\x1b[31m", "x (deleted)", "fifteen-bytes-x",
};

static long thread_count = 64;
static long milliseconds = 100;
static sem_t settled;

static void state_with_bytes(const char *start, const char *bytes)
{
	char hex[2 * PATH_MAX] = "";

	for (size_t i = 0; bytes[i] && i < PATH_MAX - 1; i++)
		sprintf(hex + 2 * i, "%02x", (unsigned char)bytes[i]);
	truth_line("%s x%s", start, hex);
}

/* Names the calling thread, and states that and its namespaces. */
static void state_thread(const char *name)
{
	/* In the order of a NAMESPACES record. */
	static const char *const kinds[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	struct stat status;
	char text[64];

	if (prctl(PR_SET_NAME, name))
		die("cannot name a thread: %m");
	snprintf(text, sizeof(text), "task %d", gettid());
	state_with_bytes(text, name);
	for (size_t i = 0; i < COUNT(kinds); i++) {
		snprintf(text, sizeof(text), "/proc/thread-self/ns/%s", kinds[i]);
		if (stat(text, &status) == 0)
			truth_line("namespace %d %zu %ju %ju", gettid(), i,
				   (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
	}
}

static void hold_still(void)
{
	truth_begin();
	truth_end();
}

struct resident {
	const char *name;
	int unshared; /* CLONE_NEW* */
	int error;
};

static void *reside(void *argument)
{
	struct resident *resident = argument;

	resident->error = unshare(resident->unshared) && resident->unshared ? errno : 0;
	state_thread(resident->name);
	sem_post(&settled);
	for (;;)
		pause();
	return NULL;
}

/* Returns why it could not have namespaces of its own, or 0. */
static int add_resident(const char *name, int unshared)
{
	struct resident resident = { name, unshared, 0 };

	start_thread(reside, &resident);
	while (sem_wait(&settled))
		;
	return resident.error;
}

static void run_threads(void)
{
	state_thread("residents");
	for (long i = 1; i < thread_count; i++) {
		char name[32];

		snprintf(name, sizeof(name), "thread-%ld", i);
		add_resident(i <= (long)COUNT(awkward_names) ? awkward_names[i - 1] : name, 0);
	}
	hold_still();
}

static void run_namespaces(void)
{
	static const int kinds[] = { CLONE_NEWUTS, CLONE_NEWIPC, CLONE_NEWNS, CLONE_NEWCGROUP,
				     CLONE_NEWNET };
	int made = 0;

	/* In a user namespace of its own, anyone may make the others. */
	if (geteuid() != 0)
		unshare(CLONE_NEWUSER);
	state_thread("residents");
	for (size_t i = 0; i < COUNT(kinds); i++)
		made += add_resident("apart", kinds[i]) == 0;
	if (!made)
		truth_line("skip no namespace can be made; run as root with CAP_SYS_ADMIN");
	hold_still();
}

static char *next_place;

/* Holes lie between the mappings, so that no two merge. */
static void *take_place(size_t size)
{
	if (!next_place) {
		size_t room = 64 * HUGE_PAGE;

		next_place = map_pages(room);
		munmap(next_place, room);
		next_place += 2 * HUGE_PAGE - (uintptr_t)next_place % HUGE_PAGE;
	}
	next_place += size + HUGE_PAGE;
	return next_place - size - HUGE_PAGE;
}

static void state_mapping(const void *start, size_t size, int protection, int flags, off_t offset,
			  ino_t inode, const char *path)
{
	char text[128];

	snprintf(text, sizeof(text), "mapping %ju %zu %d %d %jd %ju", (uintmax_t)(uintptr_t)start,
		 size, protection, !!(flags & MAP_SHARED), (intmax_t)offset, (uintmax_t)inode);
	state_with_bytes(text, path);
}

/* Maps @fd, or memory for -1, and closes it. @path is what the kernel should call it. */
static bool plant(int fd, size_t size, int protection, int flags, const char *path)
{
	/* Keeps places aligned for huge pages. */
	void *place = take_place(HUGE_PAGE);
	off_t offset = fd < 0 ? 0 : (off_t)page_bytes();
	struct stat status = {};
	bool mapped;

	if (fd >= 0 && (ftruncate(fd, offset + size) || fstat(fd, &status)))
		die("cannot size a file: %m");
	flags |= MAP_FIXED_NOREPLACE | (fd < 0 ? MAP_ANONYMOUS : 0);
	mapped = mmap(place, size, protection, flags, fd, offset) == place;
	if (mapped)
		state_mapping(place, size, protection, flags, offset, status.st_ino, path);
	if (fd >= 0)
		close(fd);
	return mapped;
}

static void plant_file(const char *folder, const char *name, bool deleted, int flags)
{
	char *path, *recorded;
	int fd;

	if (asprintf(&path, "%s/%s", folder, name) < 0 ||
	    asprintf(&recorded, "%s%s", path, deleted ? " (deleted)" : "") < 0)
		die("out of memory");
	fd = open(path, O_RDWR | O_CREAT | O_EXCL, 0600);
	if (fd < 0 || (deleted && unlink(path)) ||
	    !plant(fd, 2 * page_bytes(), PROT_READ | PROT_WRITE, flags, recorded))
		die("cannot map a file in %s: %m", folder);
	free(path);
	free(recorded);
}

/* A kernel or a security policy may refuse some of these, which are then not stated. */
static void plant_memory(void)
{
	int segment = shmget(IPC_PRIVATE, page_bytes(), 0600);
	int memfd = memfd_create("a (memfd)\n", 0);
	void *attached;

	if (!plant(-1, 3 * page_bytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE, "//anon") ||
	    !plant(-1, page_bytes(), PROT_NONE, MAP_PRIVATE, "//anon"))
		die("cannot map memory: %m");
	plant(-1, page_bytes(), PROT_READ | PROT_EXEC, MAP_PRIVATE, "//anon");
	plant(-1, page_bytes(), PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE, "//anon");
	plant(-1, page_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, "/dev/zero (deleted)");
	/* Without a reservation, this needs no huge page to be free. 21 asks for 2 MiB. */
	plant(-1, HUGE_PAGE, PROT_READ | PROT_WRITE,
	      MAP_PRIVATE | MAP_HUGETLB | MAP_NORESERVE | 21 << 26, "/anon_hugepage (deleted)");
	if (memfd >= 0)
		plant(memfd, page_bytes(), PROT_READ | PROT_EXEC, MAP_SHARED,
		      "/memfd:a (memfd)\n (deleted)");
	if (segment < 0)
		return;
	attached = shmat(segment, take_place(HUGE_PAGE), 0);
	shmctl(segment, IPC_RMID, NULL);
	if ((intptr_t)attached != -1)
		state_mapping(attached, page_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, 0,
			      segment, "/SYSV00000000 (deleted)");
}

static void run_mappings(void)
{
	char pattern[PATH_MAX], folder[PATH_MAX];
	int folder_fd;

	snprintf(pattern, sizeof(pattern), "%s/residents-XXXXXX", temporary_folder());
	if (!mkdtemp(pattern) || !realpath(pattern, folder) ||
	    (folder_fd = open(folder, O_PATH | O_DIRECTORY)) < 0)
		die("cannot create %s: %m; set TMPDIR to a folder that can be written", pattern);
	state_thread("residents");
	for (size_t i = 0; i < COUNT(awkward_names); i++)
		plant_file(folder, awkward_names[i], false, i % 2 ? MAP_SHARED : MAP_PRIVATE);
	plant_file(folder, "gone", true, MAP_PRIVATE);
	plant_memory();
	hold_still();
	for (size_t i = 0; i < COUNT(awkward_names); i++)
		unlinkat(folder_fd, awkward_names[i], 0);
	rmdir(folder);
}

/* The leader's link to the program goes when it lets go of the address space. */
static void *outlive_leader(void *unused)
{
	char target;

	state_thread("survivor");
	plant_memory();
	while (readlink("/proc/self/exe", &target, 1) > 0)
		usleep(200);
	hold_still();
	exit(0);
	return unused;
}

static void run_orphans(void)
{
	char text[32];

	prctl(PR_SET_NAME, "leader");
	snprintf(text, sizeof(text), "task %d", getpid());
	state_with_bytes(text, "leader");
	start_thread(outlive_leader, NULL);
	/*
	 * Unlike pthread_exit(), this loads no library while the other thread places its mappings.
	 */
	syscall(SYS_exit, 0);
}

/* Spends its time in the kernel. */
static void run_system_calls(void)
{
	static char buffer[64 * 1024];
	int fd = open("/dev/zero", O_RDONLY);
	uint64_t end;

	truth_begin();
	end = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1000000;
	while (clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) < end) {
		if (read(fd, buffer, sizeof(buffer)) < 0)
			die("cannot read /dev/zero: %m");
	}
	truth_end();
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "threads", run_threads },	      { "mappings", run_mappings },
		{ "namespaces", run_namespaces },     { "orphans", run_orphans },
		{ "system-calls", run_system_calls }, { 0 },
	};
	static const struct setting settings[] = {
		{ "threads", &thread_count, 1, 10000 },
		{ "milliseconds", &milliseconds, 1, 60000 },
		{ 0 },
	};

	sem_init(&settled, 0, 0);
	return run_scenario(argc, argv, scenarios, settings);
}
