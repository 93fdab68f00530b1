/* Failures that every part of the library has. */
#ifndef LM_BASE_ERROR_H
#define LM_BASE_ERROR_H

#include <linesman/base.h>

#include <errno.h>

#define LM_FAIL_MEMORY(err) LM_FAIL(err, -ENOMEM, "out of memory")

#endif
