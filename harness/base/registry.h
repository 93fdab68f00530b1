/*
 * Tables that the linker assembles, as the kernel's initcalls are: a command or a probe is
 * declared once, in its own file. The order of entries is not defined.
 */
#ifndef LINESMAN_BASE_REGISTRY_H
#define LINESMAN_BASE_REGISTRY_H

/* Declares the table of `struct type`, in the header that defines the struct. */
#define DECLARE_REGISTRY(type)                                                           \
	extern const struct type *const __start_registry_##type[] __attribute__((weak)); \
	extern const struct type *const __stop_registry_##type[] __attribute__((weak))

/* Enters @object, a `const struct type` at file scope, in its table. */
#define REGISTER(type, object)                                                                     \
	__attribute__((                                                                            \
		used, retain,                                                                      \
		section("registry_" #type))) static const struct type *const registered_##object = \
		&(object)

/* Loops with `const struct type *@entry` set to each entry in turn. */
#define REGISTRY_FOREACH(type, entry)                                           \
	for (const struct type *const *at_ = __start_registry_##type, *(entry); \
	     at_ < __stop_registry_##type && ((entry) = *at_); at_++)

#endif
