// SPDX-License-Identifier: GPL-2.0
// Appended to kernel/ksysfs.c
/*
 * The switches of the planted faults, in /sys/module/lab/parameters and on the command line.
 *
 *   lab.fault    a fault's name turns that one on, and "none" turns all off
 *   lab.reached  the faults whose places ran since the last read, as a hexadecimal number whose
 *                lowest bit is the first fault
 */
#include <lab/faults.h>
#include <linux/moduleparam.h>

static const char *const lab_fault_names[] = { LAB_FAULT_NAMES "none" };

#define LAB_ROOM ALIGN(ARRAY_SIZE(lab_fault_names), 4)

bool lab_on[LAB_ROOM], lab_reached[LAB_ROOM];

static int lab_set_fault(const char *name, const struct kernel_param *parameter)
{
	int number = sysfs_match_string(lab_fault_names, name);

	if (number < 0)
		return number;
	if (sysfs_streq(name, "none"))
		memset(lab_on, 0, sizeof(lab_on));
	else
		lab_on[number] = true;
	return 0;
}

static int lab_get_reached(char *text, const struct kernel_param *parameter)
{
	int length = 0;

	BUILD_BUG_ON(LAB_ROOM / 4 + 2 > PAGE_SIZE);
	for (int first = LAB_ROOM - 4; first >= 0; first -= 4) {
		const bool *four = &lab_reached[first];

		text[length++] = hex_asc[four[0] | four[1] << 1 | four[2] << 2 | four[3] << 3];
	}
	memset(lab_reached, 0, sizeof(lab_reached));
	text[length++] = '\n';
	return length;
}

#undef MODULE_PARAM_PREFIX
#define MODULE_PARAM_PREFIX "lab."
module_param_call(fault, lab_set_fault, NULL, NULL, 0200);
module_param_call(reached, NULL, lab_get_reached, NULL, 0400);
