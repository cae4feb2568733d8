/* Python wheels: their names, their .dist-info and their records. Damage is ERR_INVALID. */
#pragma once

#include "base/byte_source.h"
#include "conda/provenance.h"

/* Where wheels lie in a set, an output directory and a label, as if it were a platform. */
#define WHEEL_SUBDIR "wheels"

#define WHEEL_INFO_SUFFIX ".dist-info"

/* Two keys of a wheel's record, beyond a package's. The first is absent if any Python will do. */
#define WHEEL_REQUIRES_PYTHON "requires_python"
#define WHEEL_METADATA_SHA256 "metadata_sha256"

/* True if the name ends in .whl. */
bool wheel_has_extension(const char *name);

/* As an index spells a project (PEP 503): "Demo_Profiler" is "demo-profiler". */
char *wheel_normalise_name(const char *name);

bool wheel_names_equal(const char *a, const char *b);

/* `names` is a string list. */
bool wheel_names_contain(const GPtrArray *names, const char *name);

/* As PEP 440 spells it: "24.06.00-DEV1" is "24.6.0.dev1". NULL if it is no such version. */
char *wheel_normalise_version(const char *version);

/* As version_compare, but in pip's order. Unlike conda's, that has 1.dev0 < 1rc1 < 1 < 1+cu12. */
int wheel_version_compare(const char *a, const char *b);

/* Whether pip takes the version for specifiers such as ">=1.2, !=1.3.*", which may be NULL. */
bool wheel_version_meets(const char *version, const char *specifiers);

/* NAME-VERSION[-BUILD_TAG]-PYTHON-ABI-PLATFORM.whl */
typedef struct wheel_id {
	char *name;         /* normalised */
	char *spelled_name; /* as in the file's name, like all that follows */
	char *version;
	char *build;                   /* all after the version: "3-py3-none-any" */
	char *build_tag;               /* NULL if it has none */
	int64_t build_number;          /* the build tag's leading digits, or 0 */
	char *python, *abi, *platform; /* each may be several tags with dots between them */
} WheelId;

/* Splits the last part of a path. */
struct wheel_id *wheel_id_from_file_name(const char *path, GError **error);
void wheel_id_free(struct wheel_id *id);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WheelId, wheel_id_free)

/* Whether it can be installed on a conda platform. Only a pure wheel fits "noarch". */
bool wheel_fits_platform(const struct wheel_id *id, const char *platform);

/* Whether its Python and ABI tags suit a CPython: "3.12", or "3.13t" for a free-threaded one. */
bool wheel_fits_python(const struct wheel_id *id, const char *python);

/* The files of a .dist-info that say what the wheel is. A NUL follows the content of each. */
typedef struct wheel_info {
	char *origin;        /* a path or URL */
	struct wheel_id *id; /* NULL for a wheel that is installed */
	char *dist_info;     /* the folder's name */
	GBytes *metadata;    /* METADATA, byte for byte, as an index serves it (PEP 658) */
	GBytes *wheel;       /* WHEEL; only an installed one may lack it */
	GBytes *provenance;  /* PROVENANCE_FILE, or NULL */
} WheelInfo;

/*
 * `path` is a wheel, whose METADATA must agree with its name, or an installed .dist-info folder.
 * No other member is read.
 */
struct wheel_info *wheel_info_read(const char *path, GError **error);
struct wheel_info *wheel_info_read_source(struct byte_source *source, const char *file_name,
					  GError **error);
void wheel_info_free(struct wheel_info *info);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WheelInfo, wheel_info_free)

/* Of METADATA or WHEEL, which may be NULL: a header's values as a string list, or its first. */
GPtrArray *wheel_headers(GBytes *file, const char *name);
char *wheel_header(GBytes *file, const char *name);

/* ERR_NOT_FOUND if it has none. */
struct provenance *wheel_info_provenance(const struct wheel_info *info, GError **error);

/*
 * Its record, without the file's hashes and size. The subdir is WHEEL_SUBDIR, and the name,
 * version, build and build number are its id's. It has no `depends`, as those are conda's specs.
 */
struct package_record *wheel_info_record(const struct wheel_info *info);

/* The same with the hashes and size. */
struct package_record *wheel_record_read(const char *path, GError **error);

/* Reads all of a wheel, and checks that its RECORD lists each member with its true hash. */
bool wheel_check_whole(const char *path, GError **error);

/* Adds to an error how two wheels of one name differ, and the way forward. Returns false. */
bool wheel_explain_clash(const char *path, const char *other_path, GError **error);
