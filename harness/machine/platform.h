/* What a machine is made of and how it is set up: what tells it from its siblings. */
#ifndef LINESMAN_MACHINE_PLATFORM_H
#define LINESMAN_MACHINE_PLATFORM_H

#include <linesman/machine.h>

#include <jansson.h>

/* Adds its maker, firmware, topology and tuning to @machine. No serial number is read. */
void describe_platform(struct lm_context *context, json_t *machine);

#endif
