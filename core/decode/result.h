/* Where a function puts the pointer that a call has returned to it. */
#ifndef LM_DECODE_RESULT_H
#define LM_DECODE_RESULT_H

#include <linesman/decode.h>

#define LM_RESULT_PLACE_LIMIT 128

/* At @ip, the pointer is in a register, or is being stored at an offset from it. */
struct lm_result_place {
	uint64_t ip;
	int64_t offset; /* with LM_NO_REGISTER, the address of a global */
	uint8_t base_register;
	bool stored;
};

struct lm_result_trail {
	struct lm_result_place places[LM_RESULT_PLACE_LIMIT]; /* the nearest to the call first */
	size_t count;
	bool returned; /* as it is, to the function's own caller */
	/* A constant that is stored in the word after the pointer, as in a Fortran descriptor. */
	bool has_next_word;
	int64_t next_word;
	bool kept; /* it is stored outside the function's frame, or is computed with */
};

/* Follows the pointer from @return_address, in the function that @code is. 0 or -ENOMEM. */
int lm_follow_result(const struct lm_machine_code *code, uint64_t return_address,
		     struct lm_result_trail *trail);

#endif
