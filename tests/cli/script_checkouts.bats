#!/usr/bin/env bats
# After its script, a step's work directory must hold the commits that it records.
# shellcheck disable=SC2016 # scripts are expanded by the build

load ../support/common
load ../support/followed

setup() {
	isolate
	runtime_and_engine
	recipe "{$RT_SOURCE}"
}

# script STATUS TEXT: build the runtime with this script.
script() {
	printf '%s\n' "ENG=$PWD/eng" 'git config --global user.name t; git config --global user.email t@example.invalid' \
		'touch "$PREFIX/runtime"' "$2" >r/runtime.sh
	run "-$1" build --only runtime
}

@test "a followed pin that the build fetches at another commit fails the step, every time" {
	git clone -q --bare eng mirror.git
	for fetch in 'git clone -q $ENG b/_deps/eng-src' 'git clone -q $ENG b/_deps/eng-src' \
		"git clone -q --depth 1 file://$PWD/mirror.git b/_deps/eng-src" \
		'git init -q --bare .cargo/db; git -C .cargo/db fetch -q --depth 1 file://$ENG main:main
		git clone -q -b main .cargo/db b/_deps/eng-src'; do
		script 1 "$fetch"
		has "the build has eng at $E2 in b/_deps/eng-src, but the package would record $E1"
		has "change that file with a patch in the recipe"
	done
	hotfix "$E2"
	recipe "{$RT_SOURCE, patches: [bump.patch]}"
	script 0 'git clone -q $ENG b/_deps/eng-src'
	records runtime "$E2"
}

@test "a checkout is known by its URL, however that is spelled" {
	sed -i 's|"git_url": "[^"]*"|"git_url": "https://git.example.invalid/Team/eng.git"|' rt/cmake/versions.json
	commit_all rt
	pkgtool pin -q --offline
	sed -i "s/\${{ eng_version }}/1/" r/recipe.yaml
	git clone -q eng fork
	commit_all fork
	clone="git clone -q --depth 1 file://$PWD/fork dep; git -C dep remote set-url origin"
	script 1 "$clone git@git.example.invalid:team/eng"
	has "the build has eng at"
	script 0 "$clone git@git.example.invalid:team/other"
}

@test "the pinned commit, with or without the script's own commits, and bare clones are no alarm" {
	script 0 'git clone -q $ENG dep; git -C dep checkout -q v1.0
		echo mine >dep/f; git -C dep commit -qam mine; git -C dep format-patch -1 --stdout >p
		git -C dep checkout -q v1.0; git -C dep am -q ../p
		git clone -q --bare $ENG cache/.git; git clone -q --no-checkout $ENG empty
		echo more >>cmake/versions.json; git commit -qam more; git commit -q --amend -m again; git checkout -qb b
		mkdir closed; chmod 0 closed'
	records runtime "$E1"
	script 0 'rm -rf .git'
	script 0 'rm -rf .git; git init -q; git add -A; git commit -qm all'
	recipe "[{$RT_SOURCE}, {git: ../eng, tag: v2.0, target_directory: newer}]"
	script 0 'git clone -q newer copy'
}

@test "a script may not move its source to another commit, not even for a while" {
	for source in "{$ENG_SOURCE}" '{path: ../eng}'; do
		git -C eng checkout -q v1.0
		recipe "$source"
		script 0 'git checkout -q v1.0; echo mine >f; git add f'
		for move in 'git checkout -q v2.0' 'git merge -q v2.0' 'git checkout -q v2.0 -- .' \
			'git checkout -q v2.0; git checkout -q v1.0' 'git checkout -q v2.0; git commit -qm c --allow-empty'; do
			script 1 "${move//v2.0/$E2}"
			has "the script checked out $E2 in eng, but the package would record $E1"
		done
	done
	script 1 "git worktree add -q other $E2"
	has "the build has eng at $E2 in other"
}

@test "nor a submodule, a staging output's source, or the pin file" {
	script 1 "sed -i s/$E1/$E2/ cmake/versions.json"
	has "the script made cmake/versions.json pin eng at $E2"
	git init -q top
	git -C top -c protocol.file.allow=always submodule -q add ../eng lib
	commit_all top
	recipe '{git: ../top}'
	script 1 'git -C lib checkout -q v1.0'
	has "the script checked out $E1 in lib"
	recipe '[]' "{staging: {name: stage}, source: {$ENG_SOURCE}, build: {script: 'touch \$PREFIX/s'}}" \
		"{package: {name: heir}, inherit: stage, build: {script: 'git checkout -q $E2'}}"
	run -1 build --only heir
	has "the script checked out $E2 in eng"
}

@test "another commit's files are noticed after a commit or a reset, and in a fetched checkout" {
	for after in 'git commit -qm sync' 'git commit -qm sync; echo more >>f; git commit -qam more' 'git reset -q'; do
		recipe "{$ENG_SOURCE}"
		script 1 "git checkout -q $E2 -- .; $after"
		has "the script checked out $E2 in eng"
	done
	recipe "{$RT_SOURCE}"
	for after in : 'git reset -q'; do
		script 1 "git clone -q -b v1.0 \$ENG dep; cd dep; git checkout -q v2.0 -- .; $after"
		has "the build has eng at $E2 in dep"
	done
}

@test "a backport of the next commit, or a stash, is not that commit" {
	git -C eng format-patch -1 --stdout >r/next.patch
	recipe "{$ENG_SOURCE}"
	script 0 'git am -q $RECIPE_DIR/next.patch'
	script 0 'echo mine >f; git stash -q; git stash apply -q'
	git -C eng reset -q --hard v1.0
	recipe '{path: ../eng}'
	script 0 'git apply $RECIPE_DIR/next.patch'
	recipe "{$ENG_SOURCE, patches: [next.patch]}"
	script 0 'git reset -q; git commit -qam patched'
	pin_file "$E1" '"patches": ["next.patch"]'
	commit_all rt
	pkgtool pin -q
	recipe "{$RT_SOURCE}"
	script 0 'git clone -q -b v1.0 $ENG dep; git -C dep apply --index $RECIPE_DIR/next.patch'
}

@test "checkouts beside the work directory count, and so does a subfolder's repository" {
	script 1 'git clone -q $ENG ../build/dep'
	has "the build has eng at $E2 in ../build/dep"
	put big/sub/f <<<old
	old=$(commit_all big)
	git -C big tag old
	put big/sub/f <<<new
	commit_all big
	recipe '{path: ../big/sub}'
	script 0 "git clone -q $PWD/big all"
	script 1 "git clone -q -b old $PWD/big all"
	has "the build has big at $old in all"
}

@test "what a path source brought along is not the script's doing" {
	put own/f <<<old
	echo nested >own/.gitignore
	old=$(commit_all own)
	git -C own -c protocol.file.allow=always submodule -q add "$PWD/own" docs
	git clone -q own own/nested
	echo new >own/f
	new=$(commit_all own)
	git -C own submodule -q deinit -f docs
	git -C own checkout -q "$old" -- f
	echo new >own/f
	recipe '{path: ../own, use_gitignore: false}'
	script 0 'git -c protocol.file.allow=always submodule -q update --init; grep old docs/f nested/f'
	script 1 'git clone -q nested other'
	has "the build has own at $old in other, but the package would record $new"
}

@test "however a path source's .git is laid out, the copy has its own and is checked" {
	git -C eng worktree add -q ../linked -b linked
	git clone -q --bare eng bare.git
	git -C bare.git worktree add -q ../of-bare main
	git clone -q --separate-git-dir apart.git eng apart
	git clone -q eng by-link
	mv by-link/.git by-link.git
	ln -s "$PWD/by-link.git" by-link/.git
	git clone -q -c core.logAllRefUpdates=false eng by-setting
	git -C by-setting config core.worktree "$PWD/by-setting"
	git init -q top
	git -C top -c protocol.file.allow=always submodule -q add ../eng lib
	for folder in linked of-bare apart by-link by-setting top/lib; do
		recipe "{path: ../$folder}"
		script 0 'test -z "$(git status --porcelain -uno)"; test "$(git describe --tags)" = v2.0; git tag mine'
		for move in 'git checkout -q v1.0' 'git checkout -q v1.0; git checkout -q -'; do
			script 1 "$move"
			has "the script checked out $E1 in"
		done
		same "$(git -C $folder rev-parse HEAD) $(cat $folder/f) $(git -C $folder tag | xargs)" "$E2 two v1.0 v2.0"
	done
	recipe '{path: ../eng}'
	script 0 "git worktree remove --force $PWD/linked || true"
	same "$(cat linked/f)" two
}

@test "so has a submodule of a linked work tree, or of a subfolder" {
	git init -q top
	git -C top -c protocol.file.allow=always submodule -q add ../eng deps/lib
	commit_all top
	git -C top worktree add -q ../linked
	git -C linked -c protocol.file.allow=always submodule -q update --init
	for folder in top linked linked/deps; do
		recipe "{path: ../$folder}"
		script 1 'cd deps || true; git -C lib checkout -q v1.0; git -C lib checkout -q -'
		has "the script checked out $E1 in"
	done
	for tag in v3 v4; do
		git -C linked/deps/lib tag "$tag"
		script 0 'git -C lib tag | tail -1 >"$PREFIX/tag"'
		same "$(packaged runtime tag)" "$tag"
	done
}

@test "another commit's files are noticed with any kind of index, and in a shallow clone" {
	put eng/doc/d <<<doc
	put eng/lib/l <<<old
	old=$(commit_all eng)
	git -C eng tag old
	put eng/lib/l <<<new
	put eng/doc/d <<<more
	commit_all eng
	recipe '{path: ../copy}'
	for change in 'update-index --split-index' 'sparse-checkout set --sparse-index lib' 'fetch -q --depth 2'; do
		rm -rf copy
		git clone -q "file://$PWD/eng" copy
		eval "git -C copy $change"
		script 0 'echo mine >lib/l; git add lib/l; git reset -q'
		for after in : 'git reset -q'; do
			script 1 "git checkout -q old -- .; $after"
			has "the script checked out $old in"
		done
	done
	recipe "{$RT_SOURCE}"
	script 1 'git clone -q --depth 1 -b v1.0 file://$ENG dep; cd dep
		git fetch -q --depth 1 origin v2.0; git checkout -q FETCH_HEAD -- .'
	has "the build has eng at $E2 in dep"
}

@test "a listed backport is no alarm in a shallow clone that has its commit" {
	git -C eng diff v1.0 v2.0 >r/next.patch
	pin_file "$E1" '"patches": ["next.patch"]'
	commit_all rt
	pkgtool pin -q
	script 0 'git clone -q --depth 1 --no-single-branch -b v1.0 file://$ENG dep
		git -C dep apply --index $RECIPE_DIR/next.patch'
}

@test "a check that cannot run is named in a warning" {
	for damage in 'echo damaged >.git/index' 'git config core.repositoryformatversion 99'; do
		script 0 "$damage"
		has "work was not checked"
		script 0 "git clone -q -b v1.0 \$ENG dep; cd dep; $damage"
		has "dep was not checked"
	done
	script 0 'git config core.autocrlf true; git config core.safecrlf true; git reset -q --hard
		for file in $(git ls-files); do [ "${file##*.}" = json ] || echo more >>$file; done'
	lacks "was not checked"
	recipe "{$ENG_SOURCE}"
	script 1 "git checkout -q $E2; rm .git/index"
	has "the script checked out $E2 in eng"
}

@test "an orphan branch has the files of the commit that it was made from" {
	for after in : 'git commit -qm all'; do
		recipe "{$RT_SOURCE}"
		script 0 "git clone -q -b v1.0 \$ENG dep; cd dep; git checkout -q --orphan x; $after"
		script 1 "git clone -q \$ENG dep; cd dep; git checkout -q --orphan x; $after"
		has "the build has eng at $E2 in dep"
		recipe "{$ENG_SOURCE}"
		script 0 "git checkout -q --orphan x; $after"
		script 1 "git checkout -q --orphan x $E2; $after"
		has "the script checked out $E2 in eng"
	done
}
