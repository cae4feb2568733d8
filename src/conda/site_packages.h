/* The wheels that pip or uv have installed, in a virtual environment or a conda one. */
#pragma once

#include "base/fs.h"

bool prefix_is_virtual_environment(const char *prefix);

/* Of either kind. */
bool prefix_is_environment(const char *prefix);

/* The paths of its .dist-info folders, as a string list. */
GPtrArray *site_packages_dist_infos(const char *prefix);

/* The same for those right in one folder. */
GPtrArray *dist_infos_in(const char *folder);

/* "3.12", or "3.13t" for a free-threaded Python. NULL if it has no site-packages. */
char *site_packages_python(const char *prefix);

/* "pip", "uv" or "conda", as that tool signed a .dist-info; or NULL. */
char *dist_info_installer(const char *dist_info);

/* The URL that it was installed from, if it was not found through an index (PEP 610); or NULL. */
char *dist_info_direct_url(const char *dist_info);
