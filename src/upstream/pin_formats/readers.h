/* The parsers behind the table in formats.c. Each takes untrusted text, and passes over faults. */
#pragma once

#include "base/json.h"
#include "upstream/pin_formats/tree_pin.h"

void pin_read_cargo_lock(const struct pin_text *file);
void pin_read_cargo_toml(const struct pin_text *file);
void pin_read_cmake(const struct pin_text *file);
void pin_read_go_mod(const struct pin_text *file);
void pin_read_starlark(const struct pin_text *file);

/* Make, shell, Dockerfiles, and lists with a dependency on each line. */
void pin_read_lines(const struct pin_text *file);

/* False if the text is not in that format. */
bool pin_read_json(const struct pin_text *file);
bool pin_read_one_word(const struct pin_text *file);

void pin_read_toml(const struct pin_text *file);
void pin_read_yaml(const struct pin_text *file);

/* NULL if it is no TOML, or is large and shows no sign of a pin. */
json_t *pin_parse_toml(const char *path, const char *text);

/* The lock files of uv, Poetry and PDM. */
void pin_read_toml_lock(const struct pin_text *file);

/* False unless `lock` is a flake.lock. */
bool pin_add_flake_inputs(const struct pin_text *file, const json_t *lock);

/* Adds the pins at any depth of parsed JSON, TOML or YAML. `root` may be NULL. */
void pin_add_values(const struct pin_text *file, json_t *root, bool is_json);
