/*
 * A workload's ground truth: lines on the socket $LINESMAN_FD, or on stdout when that is unset.
 * Any thread may call these. Names have no spaces. Each line goes out in one write().
 */
#ifndef WORKLOADS_SUPPORT_TRUTH_H
#define WORKLOADS_SUPPORT_TRUTH_H

#include <stddef.h>
#include <stdint.h>

/* Any line; the newline is added. */
void truth_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* object NAME 0xADDRESS SIZE */
void truth_object(const char *name, const volatile void *address, size_t size);

/* thread NAME TID CPU, for the calling thread. @cpu is -1 when it is not pinned. */
void truth_thread(const char *name, int cpu);

/* touch THREAD OBJECT OFFSET SIZE r|w COUNT */
void truth_touch(const char *thread, const char *object, size_t offset, size_t size, char kind,
		 uint64_t count);

/* value NAME NUMBER */
void truth_value(const char *name, double value);

/* series NAME NUMBER...: samples of one figure, some hundreds at most. Its value is their median.
 */
void truth_series(const char *name, const double *values, size_t count);

/* cell MATRIX ROW COLUMN NUMBER...: the same for a cell of a matrix. */
void truth_cell(const char *matrix, int row, int column, const double *values, size_t count);

/* unmet REASON: a precondition did not hold, so the run proves nothing. */
void truth_unmet(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* skip REASON: this machine lacks something that the workload needs. Exits with status 0. */
__attribute__((noreturn, format(printf, 1, 2))) void truth_skip(const char *format, ...);

/*
 * begin, end: these bracket the measured region. On the socket, each waits for one byte, which
 * the harness sends once it has opened and enabled, or disabled and read, its events. They fault
 * in no page and make only the system calls write() and read(), once each.
 */
void truth_begin(void);
void truth_end(void);

#endif
