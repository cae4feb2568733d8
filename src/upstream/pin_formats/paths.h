/* What a file's place in a tree says about the pins in it. */
#pragma once

#include "upstream/pin_formats/tree_pin.h"

/* The part after the last `/`, borrowed. */
const char *pin_file_name(const char *path);

/* What lies among tests, examples and documents says nothing about how the project is built. */
bool tree_folder_is_aside(const char *name);
bool tree_path_is_aside(const char *path);

/* True below a folder such as third_party or deps. */
bool pin_path_is_among_dependencies(const char *path);

/* True for CI's files, images, packaging, and requirements that only developers install. */
bool pin_path_is_tooling(const char *path);

/* True below a folder of tooling, or of programs that only developers run. */
bool pin_path_is_among_tools(const char *path);

/* True below a folder for a build with a sanitizer, which is never the one that is released. */
bool pin_path_is_of_sanitizer(const char *path);

/* True below a folder for bills of materials or licences. */
bool pin_path_is_among_inventories(const char *path);

/* True if the file is named as a bill of materials, a list of licences or another report. */
bool pin_path_names_inventory(const char *path);

/* True if the name says that the file lists dependencies, as deps.txt does. */
bool pin_path_is_telling(const char *path);

/* "typeshed" for vendor/typeshed/source_commit.txt, whose own name is only a role; else NULL. */
char *pin_path_vendored_name(const char *path);

/* The name of a folder with its own licence (or NULL), if it is a vendored copy; else NULL. */
const char *pin_path_copy_name(const char *licensed);
