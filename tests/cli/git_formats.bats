#!/usr/bin/env bats
# Repositories in git's newer formats, and those of another user. The new git is conda-forge's.
# shellcheck disable=SC2016 # scripts are expanded by the build

load ../support/common
load ../support/project

setup() {
	isolate
	[[ -x ${PKGTOOL_TEST_TOOLS-}/bin/git ]] || skip "conda-forge's git is not installed"
	mkdir ../new-git && ln -s "$PKGTOOL_TEST_TOOLS/bin/git" ../new-git/git
	OLD_PATH=$PATH
	NEW_PATH=$(realpath ../new-git):$PATH
	PATH=$NEW_PATH
	allow_libgit2_leak
}

# own_project: a project in ./app that pins its own repository, one commit after the tag v1.0.
own_project() {
	printf '[pin app]\nurl = .\ntrack = HEAD\n' | put app/VERSIONS
	printf '%s\n' /output /VERSIONS >app/.gitignore
	put app/recipes/app/recipe.yaml <<-'EOF'
		package: {name: app, version: "${{ app_version }}"}
		source: {git: "${{ app_url }}", rev: "${{ app_commit }}"}
		build: {script: 'git describe --tags >$PREFIX/seen'}
	EOF
	commit_all app >/dev/null
	git -C app tag -a -m x v1.0
	TIP=$(commit_all app)
}

# path_recipe FOLDER SCRIPT
path_recipe() {
	put r/recipe.yaml <<<"{package: {name: p, version: '1'}, source: {path: ../$1}}"
	echo "$2" >r/build.sh
}

# recorded NAME: the commit of a built package's first source, and whether it is dirty.
recorded() {
	member "$(package "$1")" info/provenance.json | jq -r '.sources[0] | "\(.commit) \(.dirty // false)"'
}

@test "with reftable as the default, an upstream in either format is pinned and built" {
	own_project
	git config --global init.defaultRefFormat reftable
	git clone -q app in-table
	test -d in-table/.git/reftable
	cp app/VERSIONS in-table
	for folder in app in-table; do
		cd "$BATS_TEST_TMPDIR/work/$folder"
		run -0 pkgtool pin
		has "$TIP"
		pkgtool build --offline
		same "$(member "$(package app)" seen)" "v1.0-1-g${TIP:0:7}"
	done
	git tag v2.0
	run -0 pkgtool pin
	has "(2.0)"
	git config --global init.defaultObjectFormat sha256
	mkdir ../fresh && cd ../fresh
	pkgtool init
}

@test "a shallow reftable checkout is deepened from its origin" {
	own_project
	git clone -q --ref-format=reftable --depth 1 "file://$PWD/app" shallow
	cp app/VERSIONS shallow
	cd shallow
	pkgtool pin
	grep "describe = v1.0-1-g" VERSIONS
}

@test "a mirror that was made as a reftable is made anew" {
	own_project
	cd app
	pkgtool pin
	mirror=$(dirname "$PKGTOOL_CACHE"/git/*/HEAD)
	rm -r "$mirror"
	git clone -q --bare --ref-format=reftable . "$mirror"
	touch "$mirror/FETCH_HEAD"
	run -0 pkgtool pin
	has "is up to date at $TIP"
}

@test "a reftable checkout or work tree is a path source, which an older git can read in the script" {
	git config --global init.defaultRefFormat reftable
	own_project
	git -C app worktree add -q --relative-paths -b side ../linked v1.0
	for folder in app linked; do
		path_recipe $folder "export PATH='$OLD_PATH'
			echo \$(git describe --tags --dirty) \$(git branch --show-current) >\$PREFIX/seen"
		pkgtool build --offline -r r
		same "$(member "$(package p)" seen)" \
			"$(git -C $folder describe --tags) $(git -C $folder branch --show-current)"
		same "$(recorded p)" "$(git -C $folder rev-parse HEAD) false"
	done

	git -C linked tag -a -m x v1.1
	git -C linked tag -d v1.0
	echo /more >>linked/.gitignore
	pkgtool build --offline -r r
	same "$(member "$(package p)" seen)" "v1.1-dirty side"
	same "$(recorded p)" "$(git -C linked rev-parse HEAD) true"
}

@test "a script that visits another commit is caught in a reftable too" {
	git config --global init.defaultRefFormat reftable
	own_project
	for script in 'git checkout -q v1.0 && git checkout -q main' \
		'git clone -q --ref-format=reftable . again && git -C again checkout -q v1.0'; do
		path_recipe app "$script"
		run -1 pkgtool build --offline -r r
		has "$(git -C app rev-parse 'v1.0^{}')"
		has "but the package would record $TIP"
	done
	path_recipe app 'git clone -q --ref-format=reftable . again
		git -C again -c user.name=a -c user.email=a@example.invalid commit -q --allow-empty -m own
		git init -q --ref-format=reftable empty && touch $PREFIX/done'
	pkgtool build --offline -r r
	same "$(recorded p)" "$TIP false"
}

@test "a git that knows no reftables is named as the cause" {
	git config --global init.defaultRefFormat reftable
	own_project
	path_recipe app true
	PATH=$OLD_PATH
	[[ $(git init -h 2>&1) != *ref-format* ]] || skip "the system's git knows reftables"
	run -1 pkgtool build --offline -r r
	has "needs git 2.45"
	cd app
	run -4 pkgtool pin
	has refstorage
}

@test "a SHA-256 repository is named as the cause" {
	git init -q -b main --object-format=sha256 app
	own_project
	path_recipe app true
	for PATH in "$NEW_PATH" "$OLD_PATH"; do
		for version in 0 2; do
			git config --global protocol.version $version
			run -2 pkgtool pin --versions app/VERSIONS
			has "is a SHA-256 repository"
		done
		run -2 pkgtool init "file://$PWD/app"
		has "is a SHA-256 repository"
		run -1 pkgtool build --offline -r r
		has "is a SHA-256 repository"
	done
	echo "commit = $TIP" >>app/VERSIONS
	run -2 pkgtool pin --versions app/VERSIONS
	has "is a SHA-256 hash"
}

@test "a checkout that another user owns is pinned and built, and its filters do not run" {
	((EUID == 0)) || skip "only root can give files away"
	own_project
	echo '* filter=own' >app/.gitattributes
	touch app/output.txt && echo /output.txt >>app/.gitignore && git -C app add -f output.txt
	TIP=$(commit_all app)
	git clone -q --depth 1 "file://$PWD/app" shallow
	git clone -q --ref-format=reftable app in-table
	path_recipe app 'cp output.txt $PREFIX'
	for folder in app shallow in-table; do
		git -C $folder config filter.own.clean "touch $PWD/filter-ran; cat"
		touch -d 2001-01-01 $folder/.gitignore
		printf '[pin app]\nurl = .\ntrack = HEAD\n' >$folder/VERSIONS
		chown -R 65534 $folder
	done
	for place in "in-table $NEW_PATH" "app $NEW_PATH" "app $OLD_PATH" "shallow $OLD_PATH"; do
		read -r folder PATH <<<"$place"
		rm -rf "$PKGTOOL_CACHE"
		run -128 git -C "$folder" status
		(cd "$folder" && pkgtool pin && pkgtool build --offline)
		same "$(member "$(package app "$folder/output")" seen)" "v1.0-2-g${TIP:0:7}"
	done
	pkgtool build --offline -r r
	same "$(recorded p)" "$TIP false"
	echo edited >app/output.txt
	pkgtool build --offline -r r
	same "$(recorded p)" "$TIP true"
	test ! -e filter-ran
}
