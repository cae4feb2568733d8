/* The text of a wheel's RECORD, which lists each of its files with a hash and a size. */
#pragma once

#include "base/hash.h"

struct wheel_file {
	char *path;
	char *digest; /* "sha256=...", or "" */
	int64_t size; /* -1 if it is not given */
};

/* A list of struct wheel_file. A line that is not one is left out, and so is a folder. */
GPtrArray *wheel_record_parse(const char *text);

/* In hex; NULL if it has another kind of hash, or none. */
char *wheel_file_sha256(const struct wheel_file *file);

/* As hasher_finish, in the spelling of a wheel_file's `digest`. */
char *wheel_record_digest(struct hasher *hasher, enum hash_kind kind);

/* Appends a file's line, and starts the SHA-256 `hasher` afresh. */
void wheel_record_append(GString *record, const char *path, struct hasher *hasher, uint64_t size);
