/* Makes the programs of another platform's test environment start on this machine. */
#pragma once

#include "base/text_map.h"
#include "env/solver/solver.h"
#include "run/sandbox/view.h"
#include "steps/tests/machine.h"

typedef struct emulation Emulation;

/*
 * The platform's C library is that of $QEMU_LD_PREFIX, which `extra_env` may set, or of the
 * emulator's -L, or the system's. Failing those, its sysroot package is fetched from `sources`.
 */
struct emulation *emulation_new(const struct test_machine *machine, struct solver *solver,
				const struct package_sources *sources, const char *const *extra_env,
				GError **error);
void emulation_free(struct emulation *emulation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Emulation, emulation_free)

/* For the installer of the test's environment; borrowed. */
const struct foreign_programs *emulation_programs(const struct emulation *emulation);

/* Sets $QEMU_LD_PREFIX and $CROSSCOMPILING_EMULATOR, as far as they are known. */
void emulation_set_variables(const struct emulation *emulation, struct text_map *variables);
