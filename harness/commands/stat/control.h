/* --control: another program, or the command itself, starts and stops the counting. */
#ifndef LINESMAN_COMMANDS_STAT_CONTROL_H
#define LINESMAN_COMMANDS_STAT_CONTROL_H

#include <stdbool.h>
#include <stddef.h>

enum stat_order {
	ORDER_NONE,
	ORDER_ENABLE,
	ORDER_DISABLE,
	ORDER_STOP,
	ORDER_PING, /* it wants only the answer */
};

struct stat_control {
	int orders; /* -1 for none, or once the writers have left */
	int answers; /* -1 for none */
	char line[128]; /* the order that is arriving */
	size_t length;
	bool misunderstood; /* an order was not carried out */
};

#define STAT_NO_CONTROL                     \
	{                                   \
		.orders = -1, .answers = -1 \
	}

/* @text is "fd:N[,M]", "fifo:PATH[,PATH]" or NULL. Prints what is wrong and returns a status. */
int stat_control_open(struct stat_control *control, const char *text);
void stat_control_close(struct stat_control *control);

/* The next order, without waiting. Answer each but ORDER_NONE once it is carried out. */
enum stat_order stat_control_next(struct stat_control *control);
void stat_control_answer(const struct stat_control *control);

#endif
