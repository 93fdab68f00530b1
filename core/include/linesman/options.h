/* Declaring a struct of options. base.h includes this. */
#ifndef LINESMAN_OPTIONS_H
#define LINESMAN_OPTIONS_H

/*
 * LM_OPTIONS(lm_context_options, options, .sysfs = "fixture/sys") declares `options`, with its size
 * set and the other fields zero. In C++, name the fields in the order that the struct has them.
 */
#ifdef __cplusplus
/* Leaving fields out is the point, and g++ would warn of each. */
#pragma GCC system_header
/* clang-format off */
/* The fields are split off behind __extension__, where to have none is no warning before C++20. */
#define LM_OPTIONS(type, ...) struct type LM_OPTIONS_NAME_(__VA_ARGS__, ) = \
	__extension__ type{ .size = sizeof(struct type), LM_OPTIONS_FIELDS_(__VA_ARGS__) }
#define LM_OPTIONS_NAME_(name, ...) name
#define LM_OPTIONS_FIELDS_(name, ...) __VA_ARGS__
/* clang-format on */
#else
#define LM_OPTIONS(type, name, ...) struct type name = { .size = sizeof(struct type), __VA_ARGS__ }
#endif

#endif
