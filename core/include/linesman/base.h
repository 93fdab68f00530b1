/*
 * Errors, text and statistics: what every other header builds on.
 *
 * Rules for the whole library:
 *  - A function that can fail returns 0 or a negative errno, and fills in its struct lm_error,
 *    which may be NULL.
 *  - Objects are opaque and come from _new(), _open() or _load(). _free(NULL) does nothing.
 *  - An option struct starts with its own size, so that it can grow; zero is each field's default
 *    and NULL stands for all defaults. Declare one with LM_OPTIONS().
 *  - A struct that the library hands out by pointer may gain fields at its end.
 *  - The library never prints and never exits. An object belongs to one thread at a time.
 */
#ifndef LINESMAN_BASE_H
#define LINESMAN_BASE_H

#include <linesman/options.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LM_API __attribute__((visibility("default")))
#define LM_PRINTF(string, first) __attribute__((format(printf, string, first)))

/* The library's release, such as "0.1.0". */
LM_API const char *lm_version(void);

#define LM_ERROR_MESSAGE_SIZE 1020

struct lm_error {
	int code; /* the negative errno that was returned */
	/* The file, the place, the cause and the remedy. Names in it are raw bytes. */
	char message[LM_ERROR_MESSAGE_SIZE];
};

/* Fills in @err. @code is a negative errno. Callbacks use it to fail as the library does. */
LM_API void lm_error_set(struct lm_error *err, int code, const char *format, ...) LM_PRINTF(3, 4);

/* As lm_error_set(), with ": " and the description of @code added. */
LM_API void lm_error_set_system(struct lm_error *err, int code, const char *format, ...)
	LM_PRINTF(3, 4);

/* Puts the formatted text and ": " in front of the message that @err holds. */
LM_API void lm_error_prefix(struct lm_error *err, const char *format, ...) LM_PRINTF(2, 3);

/* `return LM_FAIL(err, -EINVAL, "...")` fills in @err and returns the code. */
#define LM_FAIL(err, code, ...)                             \
	__extension__({                                     \
		int lm_code_ = (code);                      \
		lm_error_set((err), lm_code_, __VA_ARGS__); \
		lm_code_;                                   \
	})

/* The same for a failed system call: `LM_FAIL_SYSTEM(err, errno, "cannot open %s", path)`. */
#define LM_FAIL_SYSTEM(err, number, ...)                           \
	__extension__({                                            \
		int lm_code_ = -(number);                          \
		if (lm_code_ >= 0)                                 \
			lm_code_ = -5 /* EIO */;                   \
		lm_error_set_system((err), lm_code_, __VA_ARGS__); \
		lm_code_;                                          \
	})

/*
 * Decodes the UTF-8 sequence at the start of @bytes into @code_point. Returns its length, or 0
 * when it is not valid UTF-8.
 */
LM_API size_t lm_utf8_decode(const char *bytes, size_t length, uint32_t *code_point);

/*
 * Copies @length bytes as one line of printable UTF-8: control characters, direction overrides
 * and invalid bytes become \n, \t or \xNN. Like snprintf(), always terminates a buffer that has
 * any room, and returns the length that the whole text needs. It never cuts a character in two.
 */
LM_API size_t lm_escape(char *buffer, size_t size, const char *bytes, size_t length);

/*
 * How far @typed is from @name: insertions, deletions, substitutions and swaps of neighbours,
 * ignoring case. For suggesting the nearest valid name; looks at the first 127 bytes of each.
 */
LM_API unsigned int lm_name_distance(const char *typed, const char *name);

/* The mean of @values; NAN when there are none. */
LM_API double lm_mean(const double *values, size_t count);

/* The sample standard deviation; NAN for fewer than two values. */
LM_API double lm_standard_deviation(const double *values, size_t count);

/* Sorts @values and returns the interpolated quantile (0.5 is the median); NAN for none. */
LM_API double lm_quantile(double *values, size_t count, double fraction);

struct lm_line_fit {
	double slope;
	double intercept;
	double r_squared; /* 0 when y does not vary */
};

/* The least-squares line through the points. Every field is NAN when x does not vary. */
LM_API struct lm_line_fit lm_fit_line(const double *x, const double *y, size_t count);

#ifdef __cplusplus
}
#endif

#endif
