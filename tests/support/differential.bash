# Compares pkgtool's packages in ours/ with another builder's in theirs/. It needs packages.bash.

# build_with_conda_build [OPTION...]: $RECIPE, or recipe/, into theirs/. Without -c it sees no channel.
build_with_conda_build() {
	mkdir -p theirs
	conda-build "${RECIPE:-recipe}" --croot "$PWD/croot" --output-folder "$PWD/theirs" --no-test --no-anaconda-upload \
		--override-channels -c "$PWD/theirs" "$@" >theirs.log 2>&1 || { cat theirs.log && return 1; }
}

# Without what a builder says of itself and of its machine.
describe_about() {
	jq -S 'if .conda_build_version then
			del(.conda_build_version, .conda_version, .env_vars, .root_pkgs, .license_file,
				.extra["copy_test_source_files", "final", "parent_recipe"], (.[] | select(. == [])))
		else . end
		| del(.channels, .extra.upstream) | if .extra == {} then del(.extra) else . end' "$1"
}

# The digests of a package's files that hold the prefix of their build, replaced on installing or not.
placed_digests() {
	find "$1" -type f -exec grep -q _placehold_placehold {} \; -exec sha256sum {} + | cut -c-64
}

# Only what depends on where and when a package was built is left out: the order of `constrains`,
# which is random in conda-build, the placeholder, and the digests of bytecode, of files that hold
# the prefix, and of links that lead to one that does or into another package. So are ties.
describe_package() {
	jq -S 'del(.timestamp, (.depends[]? | select(test("^_.*_commit "))))
		| if .constrains then .constrains |= sort else . end' "$1/info/index.json"
	describe_about "$1/info/about.json"
	jq -cS --arg placed "$(placed_digests "$1")" --arg leaving "$(find "$1" -xtype l -printf '%P\n')" \
		--arg empty "$(sha256sum </dev/null | cut -c-64)" '.paths[]
		| select(._path | startswith("share/pkgtool/") | not)
		| if (.sha256 | IN($placed | splits("\n"))) then del(.sha256) else . end
		| if (._path | IN($leaving | splits("\n"))) and .sha256 != $empty then del(.sha256) else . end
		| if (._path | endswith(".pyc")) then del(.sha256, .size_in_bytes) else . end
		| .prefix_placeholder |= length' "$1/info/paths.json"
	for file in link run_exports hash_input; do
		[[ ! -f $1/info/$file.json ]] || jq -S . "$1/info/$file.json"
	done
	[[ ! -d $1/info/licenses ]] || (cd "$1/info/licenses" && find . -type f -exec md5sum {} + | sort)
}

same_packages() {
	local package name
	same "$(cd ours && echo */[a-z]*.conda)" \
		"$(cd theirs && echo */[a-z]*.conda)"
	for package in theirs/*/*.conda; do
		name=${package#theirs/}
		unpack "$package" "unpacked/theirs/$name"
		unpack "ours/$name" "unpacked/ours/$name"
		describe_package "unpacked/theirs/$name" >theirs.txt
		describe_package "unpacked/ours/$name" >ours.txt
		diff theirs.txt ours.txt
	done
}

# same_trees NAME...: both channels install the same files into one and the same prefix.
# $DOWNLOADS may name a package cache that has their dependencies.
same_trees() {
	local tool
	for tool in ours theirs; do
		CONDA_PKGS_DIRS=$PWD/pkgs-$tool${DOWNLOADS:+,$DOWNLOADS} micromamba create -y -q -p "$PWD/env" \
			--override-channels -c "$PWD/$tool" "$@"
		rm -rf env/conda-meta env/share/pkgtool
		find env -type d -empty -delete
		(cd env && find . ! -type d -printf '%p %m %l\n' | sort) >"$tool.modes"
		mv env "env-$tool"
	done
	diff theirs.modes ours.modes
	diff -r --no-dereference env-theirs env-ours
}
