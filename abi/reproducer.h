/* One check and the rig as a single C file, cut from the sources that this program carries. */
#ifndef LINESMAN_ABI_REPRODUCER_H
#define LINESMAN_ABI_REPRODUCER_H

#include "rig/runner.h"

void print_reproducer(const struct check *check, enum kind chosen);

#endif
