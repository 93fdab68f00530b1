/*
 * One address in the kernel undoes KASLR until the next boot. Readings get stand-ins, which keep
 * their order, their offset in the page and the distance to their neighbours, and so judge the
 * same.
 */
#ifndef LINESMAN_CHECK_PRIVACY_KERNEL_ADDRESSES_H
#define LINESMAN_CHECK_PRIVACY_KERNEL_ADDRESSES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Starts cleared. All readings go through it twice: before stand_ins_settle(), and after. */
struct stand_ins {
	struct page_stand_in *pages;
	size_t count;
	bool settled;
};

void stand_ins_settle(struct stand_ins *stand_ins);
void stand_ins_release(struct stand_ins *stand_ins);

/* What takes the place of @value; that is itself unless it is an address in the kernel. */
uint64_t stand_in_for(struct stand_ins *stand_ins, uint64_t value);

/* A figure that may be such an address, or a sum of them, keeps only its first four digits. */
double blur_figure(double figure);

/*
 * Writes @text, which has a NUL after its @size bytes. An address in it, in hexadecimal or decimal,
 * gives way to its stand-in, or without @stand_ins to the words <kernel address>.
 */
void put_without_kernel_addresses(FILE *out, struct stand_ins *stand_ins, const char *text,
				  size_t size);

#endif
