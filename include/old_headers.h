/*
 * What the oldest supported headers lack: RHEL 8.9's of the kernel, and glibc 2.28's. The abi
 * program's reproducers carry this file too. ci/check-old-headers finds what belongs here.
 */
#ifndef LINESMAN_OLD_HEADERS_H
#define LINESMAN_OLD_HEADERS_H

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Enumerators, for which the preprocessor cannot test. */
#define PERF_FORMAT_LOST (1U << 4)
#define PERF_RECORD_AUX_OUTPUT_HW_ID 21

#ifndef PERF_ATTR_SIZE_VER7
#define PERF_ATTR_SIZE_VER7 128
#define ATTR_LACKS_SIGTRAP
#endif

/* System calls since Linux 5.1 have the same numbers on x86-64, arm64 and POWER. */
#ifndef SYS_fsopen
#define SYS_fsopen 430
#define SYS_fsconfig 431
#define SYS_fsmount 432
#endif
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#ifndef SYS_clone3
#define SYS_clone3 435
#endif
#ifndef SYS_set_mempolicy_home_node
#define SYS_set_mempolicy_home_node 450
#endif

#if !__GLIBC_PREREQ(2, 29)
#define getcpu(cpu, node) ((int)syscall(SYS_getcpu, cpu, node, NULL))
#endif
#if !__GLIBC_PREREQ(2, 30)
#define gettid() ((pid_t)syscall(SYS_gettid))
#define getdents64(fd, buffer, size) syscall(SYS_getdents64, fd, buffer, size)
#endif
#if !__GLIBC_PREREQ(2, 32)
#define strerrorname_np strerror
#endif
#if !__GLIBC_PREREQ(2, 36)
#include <sys/mount.h> /* first: its enumerators are macros in the next */

#include <linux/mount.h>
#define fsopen(type, flags) ((int)syscall(SYS_fsopen, type, flags))
#define fsconfig(fd, command, key, value, extra) \
	((int)syscall(SYS_fsconfig, fd, command, key, value, extra))
#define fsmount(fd, flags, attributes) ((int)syscall(SYS_fsmount, fd, flags, attributes))
#endif

#endif
