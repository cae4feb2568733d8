/* One page of a label's simple index (PEP 503): the links to a project's files, or to projects. */
#pragma once

#include "channel/channel.h"
#include "channel/set.h"

#define SIMPLE_FOLDER "simple"
#define SIMPLE_METADATA_SUFFIX ".metadata" /* after a wheel's name (PEP 658) */
#define SIMPLE_METADATA_MAX_BYTES (64 << 20)

/* A link owns its strings. */
struct simple_link {
	char *markup;  /* the whole anchor, so that another tool's stays as it was written */
	char *file;    /* the last part of its URL's path, unescaped */
	char *sha256;  /* or NULL */
	bool is_local; /* the file is in the label's own folder of wheels */
	bool has_metadata, is_yanked;
};

typedef struct simple_page {
	char *project; /* a normalised name; NULL for the page that lists the projects */
	char *key;
	char *version;    /* for a conditional write; NULL if there is no such page yet */
	int64_t revision; /* of the ledger that it was last brought into line with, or 0 */
	GPtrArray *links; /* of struct simple_link */
} SimplePage;

/*
 * Every key that holds the page, as a string list. A bucket serves no index documents, so there it
 * also lies under the very name that installers ask for, which ends in a slash.
 */
GPtrArray *simple_page_keys(const struct channel *channel, const char *label, const char *project);

/* The project whose index.html is at this path within a label, or NULL. */
char *simple_page_project(const char *path);

/* An absent page has no links. One whose links would not survive a rewrite is ERR_FAILED. */
struct simple_page *simple_page_read(const struct channel *channel, const char *key,
				     const char *project, GError **error);

/* ERR_CONFLICT unless the store's page is still the one that was read. */
bool simple_page_swap(const struct channel *channel, struct simple_page *page, GError **error);

void simple_page_free(struct simple_page *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SimplePage, simple_page_free)

/* A list that owns its pages. */
GPtrArray *simple_pages_new(void);

/* Borrowed: the link to a file in the label's folder of wheels, or NULL. */
const struct simple_link *simple_page_find(const struct simple_page *page, const char *file);

/* The same for the link to this wheel, unless it speaks of other bytes. */
const struct simple_link *simple_page_find_wheel(const struct simple_page *page,
						 const struct set_package *wheel);

/* Links to a wheel, as yanked (PEP 592) unless `yanked_for` is NULL. True if that is a change. */
bool simple_page_list(struct simple_page *page, const struct set_package *wheel,
		      const char *yanked_for);
void simple_page_unlist(struct simple_page *page, const char *file);

/* True if it is just the link that simple_page_list would make. */
bool simple_link_is_current(const struct simple_link *link, const struct set_package *wheel,
			    const char *yanked_for);

/* Sees to it that the label's page of projects has these names, a string list. It loses none. */
bool simple_root_add(const struct channel *channel, const char *label, const GPtrArray *projects,
		     GError **error);
