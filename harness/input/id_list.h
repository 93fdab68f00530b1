/* Lists of process or thread ids on the command line, such as "12,34". */
#ifndef LINESMAN_INPUT_ID_LIST_H
#define LINESMAN_INPUT_ID_LIST_H

#include <sys/types.h>

/*
 * Appends the ids of @list, which may be NULL, to an array that the caller frees. Returns an exit
 * status; the message for a bad list names @option.
 */
int parse_id_list(const char *option, const char *list, pid_t **ids, size_t *count);

#endif
