#include "event/native.h"

#include "base/error.h"
#include "language.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* libpfm4's copy of the kernel's header would clash with the real one. */
#define __PERFMON_PERF_EVENT_H__
#include <perfmon/pfmlib_perf_event.h>

/* Loading and relocating its tables takes 2 ms, which most runs have no use for. */
#define LIBRARY "libpfm.so.4"

/* Like libpfm4's own state, this is set once for the process. */
static struct {
	pthread_once_t once;
	bool ready;
	__typeof__(pfm_initialize) *initialize;
	__typeof__(pfm_strerror) *strerror;
	__typeof__(pfm_find_event) *find_event;
	__typeof__(pfm_get_pmu_info) *get_pmu_info;
	__typeof__(pfm_get_event_next) *get_event_next;
	__typeof__(pfm_get_event_info) *get_event_info;
	__typeof__(pfm_get_event_attr_info) *get_event_attr_info;
	__typeof__(pfm_get_os_event_encoding) *get_os_event_encoding;
} pfm = { .once = PTHREAD_ONCE_INIT };

/* A static program cannot load libraries, so the bundle's is linked with this one. */
#pragma weak pfm_initialize
#pragma weak pfm_strerror
#pragma weak pfm_find_event
#pragma weak pfm_get_pmu_info
#pragma weak pfm_get_event_next
#pragma weak pfm_get_event_info
#pragma weak pfm_get_event_attr_info
#pragma weak pfm_get_os_event_encoding

#define BIND(function) \
	(pfm.function = library ? dlsym(library, "pfm_" #function) : (void *)pfm_##function)

static void load_library(void)
{
	void *library = pfm_initialize ? NULL : dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);

	pfm.ready = BIND(initialize) && BIND(strerror) && BIND(find_event) && BIND(get_pmu_info) &&
		    BIND(get_event_next) && BIND(get_event_info) && BIND(get_event_attr_info) &&
		    BIND(get_os_event_encoding) && pfm.initialize() == PFM_SUCCESS;
}

static int need_library(struct lm_error *err)
{
	pthread_once(&pfm.once, load_library);
	if (!pfm.ready)
		return LM_FAIL(err, -ELIBACC,
			       "native event names need " LIBRARY "; install the package libpfm4");
	return 0;
}

/* Fails with the library's complaint about @name, and the qualifiers that its event has. */
static int refuse_qualifier(const char *name, int code, struct lm_error *err)
{
	const char *prefix = strstr(name, "::"), *event = prefix ? prefix + 2 : name;
	pfm_event_attr_info_t attribute = { .size = sizeof(attribute) };
	pfm_event_info_t info = { .size = sizeof(info) };
	char text[600];
	size_t length = 0;
	int index;

	snprintf(text, sizeof(text), "%.*s", (int)(event - name + strcspn(event, ":.")), name);
	index = pfm.find_event(text);
	if (pfm.get_event_info(index, PFM_OS_NONE, &info) != PFM_SUCCESS ||
	    info.pmu == PFM_PMU_PERF_EVENT)
		return LM_FAIL(err, -ENOENT, "no such native event");
	*text = '\0';
	for (int i = 0; i < info.nattrs && length < sizeof(text); i++)
		if (pfm.get_event_attr_info(index, i, PFM_OS_NONE, &attribute) == PFM_SUCCESS &&
		    attribute.type == PFM_ATTR_UMASK)
			length += snprintf(text + length, sizeof(text) - length, " %s",
					   attribute.name);
	return LM_FAIL(err, -EINVAL, "%s; %s%s%s", pfm.strerror(code),
		       length ? "its qualifiers are" : "it has no qualifiers", text,
		       length < sizeof(text) ? "" : "...");
}

int lm_native_event_encode(const char *name, struct perf_event_attr *attr, struct lm_error *err)
{
	/* The library writes the struct that it was built with, which may be longer than ours. */
	union {
		struct perf_event_attr attr;
		char room[512];
	} encoded = { .room = { 0 } };
	pfm_perf_encode_arg_t argument = { .attr = &encoded.attr, .size = sizeof(argument) };
	pfm_event_info_t info = { .size = sizeof(info) };
	int ret = need_library(err);

	if (ret)
		return ret;
	ret = pfm.get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3 | PFM_PLMH, PFM_OS_PERF_EVENT,
					&argument);
	if (ret == PFM_SUCCESS)
		ret = pfm.get_event_info(argument.idx, PFM_OS_NONE, &info);
	/* Its "perf" PMUs are second names for the kernel's events, which have their own parser. */
	if (ret == PFM_ERR_NOTFOUND || (ret == PFM_SUCCESS && info.pmu == PFM_PMU_PERF_EVENT))
		return LM_FAIL(err, -ENOENT, "no such native event");
	if (ret != PFM_SUCCESS)
		return refuse_qualifier(name, ret, err);
	attr->type = encoded.attr.type;
	attr->config = encoded.attr.config;
	attr->config1 = encoded.attr.config1;
	attr->config2 = encoded.attr.config2;
	attr->exclude_user = encoded.attr.exclude_user;
	attr->exclude_kernel = encoded.attr.exclude_kernel;
	attr->exclude_hv = attr->exclude_user || attr->exclude_kernel;
	return 0;
}

static bool is_found_on(const pfm_pmu_info_t *pmu, const char *name)
{
	pfm_event_info_t info = { .size = sizeof(info) };

	return pfm.get_event_info(pfm.find_event(name), PFM_OS_NONE, &info) == PFM_SUCCESS &&
	       info.pmu == pmu->pmu;
}

static int add_event(struct lm_event_stock *stock, const pfm_pmu_info_t *pmu, int index,
		     struct lm_error *err)
{
	struct lm_stock_event event = { .kind = LM_EVENT_NATIVE };
	AUTOFREE struct lm_qualifier *qualifiers = NULL;
	pfm_event_info_t info = { .size = sizeof(info) };
	char name[256];

	if (pfm.get_event_info(index, PFM_OS_NONE, &info) != PFM_SUCCESS)
		return 0;
	qualifiers = calloc(info.nattrs + 1, sizeof(*qualifiers));
	if (!qualifiers)
		return LM_FAIL_MEMORY(err);
	for (int i = 0; i < info.nattrs; i++) {
		pfm_event_attr_info_t attribute = { .size = sizeof(attribute) };

		if (pfm.get_event_attr_info(index, i, PFM_OS_NONE, &attribute) == PFM_SUCCESS &&
		    attribute.type == PFM_ATTR_UMASK && !strchr(attribute.name, '='))
			qualifiers[event.qualifier_count++] =
				(struct lm_qualifier){ attribute.name, attribute.desc };
	}
	snprintf(name, sizeof(name), "%s::%s", pmu->name, info.name);
	/* The cores' own events go without a prefix, unless that would name another PMU's. */
	event.name =
		pmu->type == PFM_PMU_TYPE_CORE && is_found_on(pmu, info.name) ? info.name : name;
	event.description = info.desc;
	event.qualifiers = qualifiers;
	return lm_event_stock_add(stock, &event, err);
}

int lm_native_events_list(struct lm_event_stock *stock, struct lm_error *err)
{
	/* A newer library knows more PMUs than its header did when this was built. */
	const int id_limit = 4 * PFM_PMU_MAX;
	int ret = need_library(err);

	for (int id = PFM_PMU_NONE + 1; !ret && id < id_limit; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (pfm.get_pmu_info(id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
		    pmu.type == PFM_PMU_TYPE_OS_GENERIC)
			continue;
		for (int index = pmu.first_event; !ret && index != -1;
		     index = pfm.get_event_next(index))
			ret = add_event(stock, &pmu, index, err);
	}
	return ret;
}
