/* The custom events that every registry starts with. */
#ifndef LM_CUSTOM_BUILTIN_H
#define LM_CUSTOM_BUILTIN_H

#include <linesman/custom.h>

extern const struct lm_custom_event lm_blocktime_event;
extern const struct lm_custom_event lm_pagetouch_event;

/* These may look into the sampler that they were created on. */
struct lm_sampler *lm_custom_sampler(const struct lm_custom_instance *instance);

#endif
