/* What `linesman c2c record` says before and after a recording. */
#ifndef LINESMAN_C2C_RECORD_MESSAGES_H
#define LINESMAN_C2C_RECORD_MESSAGES_H

#include "commands/c2c_record/settings.h"

/* Says which source was taken, and warns of options that it ignores. */
void introduce_recording(const struct settings *settings,
			 const struct lm_c2c_recorder_summary *summary);

/* Says what was recorded in @seconds, and warns of what was lost. */
void sum_up_recording(const struct settings *settings,
		      const struct lm_c2c_recorder_summary *summary, double seconds);

#endif
