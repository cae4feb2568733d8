/*
 * The names of a meta.yaml's templates whose values only a run knows, such as PREFIX. Each renders
 * as a marker, which YAML takes for plain text wherever it stands.
 */
#pragma once

/* It ends with NULL. */
extern const char *const meta_late_names[];
