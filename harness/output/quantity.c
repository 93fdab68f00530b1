#include "output/quantity.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

/* The decimals that show three significant digits, once @value is rounded to them. */
static int decimals_for(double value)
{
	return fabs(value) < 9.995 ? 2 : fabs(value) < 99.95 ? 1 : 0;
}

static void write_grouped(struct quantity *out, double value)
{
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%.0f", fabs(value));
	char *at = out->text;

	if (value < 0)
		*at++ = '-';
	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*at++ = ',';
		*at++ = digits[i];
	}
	*at = '\0';
}

static void write_number(struct quantity *out, double value)
{
	if (fabs(value) < 1e15 && (value == floor(value) || fabs(value) >= 100))
		write_grouped(out, value);
	else
		snprintf(out->text, sizeof(out->text), "%.3g", value);
}

static void write_scaled(struct quantity *out, double value, double step, const char *const *units)
{
	for (; units[1] && fabs(value) >= 999.5; units++)
		value /= step;
	snprintf(out->text, sizeof(out->text), "%.*f %s", decimals_for(value), value, *units);
}

static void write_seconds(struct quantity *out, double value)
{
	if (value == 0)
		strcpy(out->text, "0 s");
	else
		write_scaled(out, value * 1e9, 1000, (const char *[]){ "ns", "µs", "ms", "s", 0 });
}

static void write_bytes(struct quantity *out, double value)
{
	if (fabs(value) < 999.5)
		snprintf(out->text, sizeof(out->text), "%.0f B", value);
	else
		write_scaled(out, value, 1024, (const char *[]){ "B", "KiB", "MiB", "GiB", 0 });
}

static void write_ratio(struct quantity *out, double value)
{
	snprintf(out->text, sizeof(out->text), "%.*fx", value < 2 ? 3 : decimals_for(value), value);
}

static void write_percent(struct quantity *out, double value)
{
	snprintf(out->text, sizeof(out->text), "%.*f%%", fabs(value) < 0.9995, value * 100);
}

static void write_change(struct quantity *out, double value)
{
	/* Without this a tiny fall reads "-0.0%". */
	if (fabs(value) < 0.0005)
		value = 0;
	snprintf(out->text, sizeof(out->text), "%+.*f%%", fabs(value) < 0.9995, value * 100);
}

struct quantity format_quantity(double value, const char *unit)
{
	static const struct {
		const char *name;
		void (*write)(struct quantity *out, double value);
	} units[] = {
		{ "number", write_number }, { "seconds", write_seconds },
		{ "bytes", write_bytes },   { "ratio", write_ratio },
		{ "change", write_change }, { "percent", write_percent },
	};
	struct quantity out = { "" };

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (strcmp(unit, units[i].name) != 0)
			continue;
		if (isfinite(value))
			units[i].write(&out, value);
		else
			strcpy(out.text, "-");
	}
	return out;
}

const char *plural(double count)
{
	return count == 1 ? "" : "s";
}
