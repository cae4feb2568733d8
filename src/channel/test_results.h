/* What became of packages' tests. A result belongs to a package's bytes, wherever those are. */
#pragma once

#include "channel/ledger.h"

/* Where a folder that another builder filled keeps its results, in the form of a set. */
#define LOOSE_RESULTS_FILE "tests.json"

/* Gives each wheel its result, and makes it optional or not, by the packages it was made with. */
void test_results_settle_wheels(struct set *set);

/* Gives a package a result of this moment, and settles the wheels. */
void test_results_record(struct set *set, struct set_package *package, enum test_outcome outcome);

/* For two copies of a package that are published together: a failure of either counts. */
void test_results_join(struct set_package *package, const struct set_package *copy);

/* The results that such a folder has, or NULL. */
struct set *test_results_read_loose(const char *folder);

/* Gives a package that was named by its file the result that the folder around it has. */
void test_results_find_beside(struct set_package *package);

/* Gives each package the ledger's result for its bytes, where that is the later one. */
void test_results_recall(const struct ledger *ledger, struct set *set);

/* The other way round, for every entry that has those bytes. True if the ledger has changed. */
bool test_results_enter(struct ledger *ledger, const struct set *set);

/* True if it must have a result to be published, may have tests, and has had none run. */
bool test_result_is_owed(const struct set *set, const struct set_package *package);

/* The paths of the packages that failed, and of those that owe a result. */
GPtrArray *test_results_failed(const struct set *set);
GPtrArray *test_results_owed(const struct set *set);

/* "passed", or "1 failed, 3 passed", for a list of packages. NULL if nothing is known of any. */
char *test_results_describe(const GPtrArray *packages);

/* The outcome among them that most needs attention, or TESTS_UNKNOWN. */
enum test_outcome test_results_worst(const GPtrArray *packages);
