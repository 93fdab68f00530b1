#ifndef LINESMAN_BASE_COMMAND_LINE_H
#define LINESMAN_BASE_COMMAND_LINE_H

/* The program's own argv, for recordings and results that say how they were made. */
char *const *command_line(void);
void command_line_remember(char *const *argv);

#endif
