/* The packages that `pkgtool test` is given, and the sets that keep their results. */
#pragma once

#include "channel/set.h"
#include "env/solver/environment.h"

/* An output directory, or a folder that another builder filled. */
struct test_folder {
	char *path;        /* resolved */
	char *record_path; /* the file that keeps its results */
	struct set *set;   /* each package has its `file` */
	struct lock *lock; /* NULL if it only supplies packages */
};

struct test_subject {
	struct env_package *package;
	bool is_named;              /* by its file, and not by its folder */
	struct test_folder *folder; /* NULL if no set has these bytes; so is the next */
	struct set_package *member;
	json_t *step; /* its entry in the set's steps, or NULL */
};

typedef struct test_subjects {
	GArray *all;        /* of struct test_subject, which borrow from the next two */
	GPtrArray *folders; /* of struct test_folder */
	GPtrArray *files;   /* of struct env_package: those that have been read */
} TestSubjects;

/*
 * Reads the packages, and locks each folder that will get results. The folders of `beside` only
 * supply packages. A file that is damaged, or not the one that its set names, is ERR_INVALID.
 */
struct test_subjects *test_subjects_open(const char *const *paths, const char *const *beside,
					 const char *machine, GError **error);
void test_subjects_close(struct test_subjects *subjects);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestSubjects, test_subjects_close)

/* A package of one of the folders, borrowed. It is checked against its hash when first asked for.
 */
struct env_package *test_subjects_read(struct test_subjects *subjects,
				       const struct set_package *member, GError **error);

bool test_folder_save(const struct test_folder *folder, GError **error);
