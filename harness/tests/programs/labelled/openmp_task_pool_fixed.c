/*
 * Each task's counter has a line to itself, which threads use in turns.
 *
 * verdict: clean
 * outcome: clean
 */
#define FIXED 1
#include "openmp_task_pool.c" // NOLINT(bugprone-suspicious-include)
