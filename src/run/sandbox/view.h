/* Which of the host's files a sandboxed program sees. Each keeps its own path. */
#pragma once

#include "base/error.h"

/* The rule for the nearest folder holds. Of two rules for one path, the later one here wins. */
enum view_access {
	VIEW_HIDDEN,   /* empty, though a folder around it is seen */
	VIEW_PRIVATE,  /* empty and writable, and gone when the program ends */
	VIEW_READABLE, /* passed over if it does not exist */
	VIEW_WRITABLE, /* made as a folder if it does not exist */
};

typedef struct view {
	char *own;     /* the program's own folder, which is writable */
	bool network;  /* it keeps the host's network */
	GArray *rules; /* private */
} View;

/* Besides `own`: the system, private folders for /tmp and the home, and nothing of our cache. */
struct view *view_new(const char *own);
struct view *view_copy(const struct view *view);
void view_free(struct view *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(View, view_free)

/* A path that is NULL or relative adds nothing. */
void view_add(struct view *view, const char *path, enum view_access access);
void view_add_all(struct view *view, const char *const *paths, enum view_access access);

/* Shows the folders of a PATH, each with the installation that it is the `bin` of. */
void view_add_programs(struct view *view, const char *search);

/* Adds bubblewrap's options for the view's files to a string list. */
bool view_spell(const struct view *view, GPtrArray *words, GError **error);
