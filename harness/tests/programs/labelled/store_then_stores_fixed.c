/*
 * Each thread's step has a line to itself.
 *
 * verdict: clean
 * outcome: clean
 */
#define FIXED 1
#include "store_then_stores.c" // NOLINT(bugprone-suspicious-include)
