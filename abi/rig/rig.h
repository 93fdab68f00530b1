/* All that a check may use. docs/abi.md shows how to write one. */
#ifndef LINESMAN_ABI_RIG_H
#define LINESMAN_ABI_RIG_H

#include "rig/clock.h"
#include "rig/machine.h"
#include "rig/ring.h"
#include "rig/signals.h"
#include "rig/source.h"
#include "rig/stage.h"

#endif
