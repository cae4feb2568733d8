/* Confining a program with bubblewrap. */
#pragma once

#include "run/sandbox/view.h"

#define SANDBOX_PROGRAM "bwrap"

/* ERR_INVALID, with the cause and the way forward, unless this machine can make a sandbox. */
bool sandbox_check(GError **error);

/*
 * The words that start a program in `folder` with only that view, as a string list. It first gives
 * the view's own folder copies of the files that it shares with others through hard links.
 */
GPtrArray *sandbox_words(const struct view *view, const char *folder, GError **error);
