/* A WHAT that is a path: a package, or a file that a package has installed. */
#pragma once

#include "conda/file_owner.h"

/* True if the text means a path that exists. A bare word is a package's name wherever it can be. */
bool what_is_path(const char *text);

/*
 * The package at the path, as an owner whose `location` is that path; else the owner of the file
 * there. Anything else is ERR_INVALID, and the error says what it is not.
 */
struct file_owner *what_path_follow(const char *path, GError **error);
