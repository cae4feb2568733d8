# shellcheck shell=bash
# Packaging of shared libraries and of headers. The payloads are real files of this machine:
# LLVM's libraries, and /usr/include.

install_debian libllvm15 libclang1-14

# copies FOLDER PATH...: $SCALE copies of the paths. A copy that fits in pkgtool's 128 MiB
# compression window makes the next one easier for it.
copies() {
	local folder=$1 copy
	for ((copy = 0; copy < SCALE; copy++)); do
		mkdir -p "$folder/copy$copy"
		cp -r "${@:2}" "$folder/copy$copy"
	done
}

# package_both WHAT PAYLOAD SPEED_TARGET SIZE_TARGET
package_both() {
	local work ours theirs our_size their_size
	work="package $1 ($(find "$2" -type f | wc -l) files, $(du -sb --si "$2" | cut -f1)B)"
	mkdir -p recipe
	cat >recipe/recipe.yaml <<-EOF
		package: {name: payload, version: "1"}
		build: {script: 'cp -r "$PWD/$2/." "\$PREFIX"'}
	EOF
	local build=(pkgtool build -r recipe --output-dir ours) clean="rm -rf ours '$PKGTOOL_CACHE'"
	ours=$(seconds 3 "${build[*]}" "$clean")
	theirs=$(seconds 1 "rattler-build build -r recipe --output-dir theirs" "rm -rf theirs")
	compare_times "$work" "$ours" "$theirs" "$3"
	our_size=$(stat -c %s ours/linux-64/*.conda)
	their_size=$(stat -c %s theirs/linux-64/*.conda)
	row "size of that package" "$(ratio "$our_size" 1000000) MB" "$(ratio "$their_size" 1000000) MB" \
		"$(ratio "$our_size" "$their_size")× the size" "$4"
	eval "$clean"
	row "peak memory for it" "$(peak_mib "${build[@]}") MiB" "" "" "under 512 MiB"
	rm -rf "$2" ours theirs
}

libraries=/usr/lib/$(cc -dumpmachine)
copies libraries/lib "$libraries/libLLVM-15.so.1" "$(realpath "$libraries/libclang-14.so.13")"
package_both "shared libraries" libraries "3.5×" "at most 1.04×"

copies headers /usr/include
package_both headers headers "5×" "no larger"
