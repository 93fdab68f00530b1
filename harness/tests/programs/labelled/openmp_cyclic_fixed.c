/*
 * Threads take alternate pages of the array.
 *
 * verdict: clean
 * outcome: clean
 */
#define FIXED 1
#include "openmp_cyclic.c" // NOLINT(bugprone-suspicious-include)
