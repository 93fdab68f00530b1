/*
 * Threads take a page of the array at a time.
 *
 * verdict: clean
 * outcome: clean
 */
#define FIXED 1
#include "openmp_dealt.c" // NOLINT(bugprone-suspicious-include)
