# Building for linux-aarch64 on linux-64, and running the result. scripts/test installs the tools.

# need_cross: skip without the toolchain. Sets $EMULATOR for --emulator, $SYSROOT to the folder of
# aarch64's C library, and $CROSS_CC to a compiler that needs no environment.
need_cross() {
	local tools=${PKGTOOL_TEST_TOOLS-}/cross
	[[ -x $tools/bin/qemu-execve-aarch64 ]] || skip "the aarch64 toolchain is not installed"
	export EMULATOR=$tools/bin/qemu-execve-aarch64 SYSROOT=$tools/aarch64-conda-linux-gnu/sysroot
	export CROSS_CC=$tools/bin/aarch64-conda-linux-gnu-gcc
	unset QEMU_LD_PREFIX
}

# emulated PROGRAM [ARGUMENT...]: run one aarch64 program.
emulated() { "$EMULATOR" -L "$SYSROOT" "$@"; }

# is_aarch64 FILE
is_aarch64() { [[ $(file -bL "$1") == *"ARM aarch64"* ]] || { file -L "$1" && return 1; }; }
