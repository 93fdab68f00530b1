#include "commands/stat/scopes.h"

#include "base/memory.h"

#include <linesman/target.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <string.h>

struct binding {
	const struct settings *settings;
	const struct lm_event_list *events;
	const struct stat_naming *namings;
	struct stat_scopes *scopes;
};

void stat_scopes_release(struct stat_scopes *scopes)
{
	for (size_t i = 0; i < scopes->count; i++) {
		free(scopes->filters[i]);
		if (scopes->cgroups)
			free(scopes->cgroups[i]);
		if (scopes->cgroup_fds)
			close_cleanup(&scopes->cgroup_fds[i]);
	}
	free(scopes->filters);
	free(scopes->cgroups);
	free(scopes->cgroup_fds);
}

/* A filter is for the -e in front of it, or for the only one. */
static int bind_filter(const struct binding *binding, const struct qualifier *filter)
{
	size_t option = binding->settings->events.count == 1 ? 0 : filter->after - 1;
	const struct lm_event *event;
	bool bound = false;

	for (size_t i = 0; (event = lm_event_list_at(binding->events, i)); i++) {
		char **text = &binding->scopes->filters[i];
		AUTOFREE char *earlier = NULL;

		if (binding->namings[i].option != option ||
		    event->attr->type != PERF_TYPE_TRACEPOINT)
			continue;
		earlier = *text;
		*text = earlier ? xasprintf("(%s) && (%s)", earlier, filter->text)
				: xstrdup(filter->text);
		bound = true;
	}
	if (!bound)
		return FAIL(EXIT_BAD_INPUT, "--filter must follow a -e that names a tracepoint");
	return EXIT_FINE;
}

static char *name_at(const char *names, size_t index)
{
	for (; index && names; index--)
		names = strchr(names, ',') ? strchr(names, ',') + 1 : NULL;
	return names && strcspn(names, ",") ? xstrndup(names, strcspn(names, ",")) : NULL;
}

/*
 * For the events of the options from @first up to @end. One name is for them all, and several are
 * for one each.
 */
static int bind_cgroups(const struct binding *binding, const char *names, size_t first, size_t end)
{
	size_t least = SIZE_MAX, most = 0, commas = 0;
	const struct lm_event *event;

	for (const char *at = names; *at; at++)
		commas += *at == ',';
	for (size_t i = 0; (event = lm_event_list_at(binding->events, i)); i++) {
		if (binding->namings[i].option >= first && binding->namings[i].option < end) {
			least = MIN(least, event->origin);
			most = MAX(most, event->origin);
		}
	}
	if (least > most || commas > most - least)
		return FAIL(EXIT_BAD_INPUT,
			    "-G %s names more cgroups than there are events before it", names);
	for (size_t i = 0; (event = lm_event_list_at(binding->events, i)); i++)
		if (event->origin >= least && event->origin <= most)
			binding->scopes->cgroups[i] =
				name_at(names, commas ? event->origin - least : 0);
	return EXIT_FINE;
}

/* Each -G is for the events since the one before. One that follows no -e is for every event. */
static int name_cgroups(const struct binding *binding)
{
	const struct qualifiers *given = &binding->settings->cgroups;
	int status = EXIT_FINE;

	for (size_t i = 0; i < binding->scopes->count; i++)
		if (binding->namings[i].cgroup)
			binding->scopes->cgroups[i] = xstrdup(binding->namings[i].cgroup);
	if (given->count == 1 && !given->all[0].after)
		return bind_cgroups(binding, given->all[0].text, 0, SIZE_MAX);
	for (size_t i = 0; !status && i < given->count; i++)
		status = bind_cgroups(binding, given->all[i].text, i ? given->all[i - 1].after : 0,
				      given->all[i].after);
	return status;
}

/* The controller belongs to the second version's hierarchy unless one of the first has taken it. */
static char *find_hierarchy(const struct lm_context *context)
{
	const struct mntent *mount;
	char path[PATH_MAX], *found = NULL;
	FILE *mounts = lm_context_path(context, path, sizeof(path), "/proc/self/mounts")
			       ? NULL
			       : setmntent(path, "re");

	if (!mounts)
		return NULL;
	while ((mount = getmntent(mounts))) {
		if (strcmp(mount->mnt_type, "cgroup") == 0
			    ? !hasmntopt(mount, "perf_event")
			    : found || strcmp(mount->mnt_type, "cgroup2") != 0)
			continue;
		free(found);
		found = xstrdup(mount->mnt_dir);
	}
	endmntent(mounts);
	return found;
}

static int open_cgroup(const char *hierarchy, const char *name, int *fd)
{
	bool whole_path = starts_with(name, hierarchy);
	AUTOFREE char *path = whole_path ? xstrdup(name)
					 : xasprintf("%s/%s", hierarchy, name + strspn(name, "/"));

	*fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (*fd >= 0)
		return EXIT_FINE;
	return FAIL(errno == ENOENT || errno == ENOTDIR ? EXIT_BAD_INPUT : EXIT_NOT_MEASURED,
		    "cannot open the cgroup %s: %s%s", path, strerror(errno),
		    strpbrk(name, "*?[|^$") ? "; linesman lacks perf's patterns, so name each"
					    : "");
}

static int open_cgroups(const struct lm_context *context, const struct binding *binding)
{
	AUTOFREE char *hierarchy = find_hierarchy(context);
	struct stat_scopes *scopes = binding->scopes;
	int status = EXIT_FINE;

	scopes->cgroup_fds = xcalloc(scopes->count + 1, sizeof(int));
	memset(scopes->cgroup_fds, -1, scopes->count * sizeof(int));
	if (!hierarchy)
		return FAIL(EXIT_NOT_MEASURED, "no cgroup file system with perf_event is mounted");
	lm_raise_open_file_limit();
	for (size_t i = 0; !status && i < scopes->count; i++) {
		const struct lm_event *event = lm_event_list_at(binding->events, i);
		const char *name = scopes->cgroups[i];

		if (strcmp(name ?: "", scopes->cgroups[event->leader] ?: "") != 0)
			return FAIL(EXIT_BAD_INPUT,
				    "%s needs the same cgroup as the rest of its group",
				    event->name);
		if (name && event->uncore)
			return FAIL(EXIT_BAD_INPUT,
				    "%s counts for a package or a device, not a cgroup",
				    event->name);
		if (name)
			status = open_cgroup(hierarchy, name, &scopes->cgroup_fds[i]);
	}
	return status;
}

int stat_scopes_make(const struct lm_context *context, const struct settings *settings,
		     const struct lm_event_list *events, const struct stat_naming *namings,
		     struct stat_scopes *scopes)
{
	const struct binding binding = { settings, events, namings, scopes };
	int status = EXIT_FINE;

	scopes->count = lm_event_list_count(events);
	scopes->filters = xcalloc(scopes->count + 1, sizeof(*scopes->filters));
	for (size_t i = 0; !status && i < settings->filters.count; i++)
		status = bind_filter(&binding, &settings->filters.all[i]);
	if (status || !stat_names_cgroups(settings))
		return status;
	scopes->cgroups = xcalloc(scopes->count + 1, sizeof(*scopes->cgroups));
	return name_cgroups(&binding) ?: open_cgroups(context, &binding);
}
