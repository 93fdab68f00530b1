/*
 * Each thread has a histogram of its own.
 *
 * verdict: clean
 * outcome: clean
 */
#define FIXED 1
#include "histogram_columns.c" // NOLINT(bugprone-suspicious-include)
