#!/usr/bin/env bats
# A path source is recorded as clean only if what was copied is its commit.
# shellcheck disable=SC2016 # scripts are expanded by the build

load ../support/common

setup() {
	isolate
	put top/lib/f <<<one
	recipe '{path: ../top/lib}'
}

recipe() {
	put r/recipe.yaml <<<"package: {name: p, version: '1'}
source: $1"
	echo 'mkdir "$PREFIX/seen"; tar c --exclude=.git . | tar x -C "$PREFIX/seen"' >r/build.sh
}

# built DIRTY [FILES]: build, and check the flag and the files that the script had.
built() {
	rm -rf seen info share output
	pkgtool build -r r --offline
	python3 -m zipfile -e output/linux-*/p-1-*.conda output/zip
	tar xf output/zip/pkg-*.tar.zst
	tar xf output/zip/info-*.tar.zst
	same "$(jq '.sources[0].dirty' info/provenance.json)" "$1"
	(($# == 1)) || same "$(cd seen && find . ! -type d -printf '%P\n' | LC_ALL=C sort | xargs)" "$2"
}

@test "every kind of ignore rule leaves out new files, and none leaves out a committed one" {
	printf '%s\n' '*.local' made >top/.gitignore
	put top/lib/made/rules <<<kept
	commit_all top
	git -C top add -f lib/made/rules
	commit_all top
	echo '*.mine' >top/.git/info/exclude
	put "$HOME/.config/git/ignore" <<<'*.swp'
	touch top/lib/{a.local,a.mine,a.swp,made/new}
	built false "f made/rules"
	recipe '{path: ../top/lib/made}'
	built false rules
	recipe '{path: ../top/lib/made, use_gitignore: false}'
	built true "new rules"
}

@test "a change that git is told to overlook is dirt" {
	put top/lib/g <<<two
	commit_all top
	git -C top update-index --assume-unchanged lib/f
	git -C top update-index --skip-worktree lib/g
	git -C top config core.fileMode false
	built false
	for edit in 'echo eno >f' 'echo owt >g' 'rm g' 'chmod +x f' 'ln -sf f g'; do
		(cd top/lib && eval "$edit")
		run -0 built true
		has "is not as in commit"
		rm -f top/lib/{f,g}
		echo one >top/lib/f
		echo two >top/lib/g
	done
	built false
}

@test "only the files that the filter selects count" {
	touch top/lib/{notes,gone}
	commit_all top
	echo more >top/lib/notes
	rm top/lib/gone
	recipe '{path: ../top/lib, filter: [f]}'
	built false f
}

@test "what a link brings in from outside must be committed too" {
	echo MIT >top/COPYING
	ln -s COPYING top/LICENSE
	ln -s ../LICENSE top/lib/LICENSE
	ln -s /dev/null top/lib/null
	commit_all top
	built false
	echo BSD >top/COPYING
	built true
	rm top/COPYING
	built true
	git -C top checkout -q .
	echo one >outside
	for target in ../../outside "$PWD/outside"; do
		ln -sf "$target" top/lib/link
		commit_all top
		built true
	done
	echo 'cat link >"$PREFIX/seen/read"' >>r/build.sh
	built true
	echo two >outside
	built true
	same "$(cat seen/read)" two
}

@test "a link may pass through committed links to folders" {
	put top/deep/shared/s <<<one
	put top/deep/other/s <<<one
	put top/deep/t <<<two
	ln -s deep/shared top/common
	ln -s ../common/s top/lib/s
	ln -s ../common/../t top/lib/t
	ln -s ../common/ top/lib/folder
	ln -s ../loop/x top/lib/endless
	ln -s loop top/loop
	commit_all top
	built false
	same "$(cat seen/s seen/t | xargs)" "one two"
	for edit in 'ln -sfn deep/other common' 'echo eno >deep/shared/s' 'rm deep/shared/s'; do
		(cd top && eval "$edit")
		built true
		git -C top checkout -q .
	done
	git -C top rm -q --cached common
	echo common >top/.gitignore
	commit_all top
	built true
}

@test "converted line ends and a sparse checkout are clean" {
	put top/other/é <<<two
	commit_all top
	git clone -q -c core.autocrlf=true top clone
	git -C clone sparse-checkout set lib
	recipe '{path: ../clone}'
	built false lib/f
	same "$(cat seen/lib/f)" $'one\r'
	rm clone/lib/f
	echo 'touch "$PREFIX/seen/x"' >>r/build.sh
	built true
}

@test "a filter excuses what a checkout would write, and no edit" {
	echo '$Id$' >top/lib/id
	echo 'id ident' >top/lib/.gitattributes
	commit_all top
	echo 'lib/f filter=local' >top/.git/info/attributes
	git -C top config filter.local.clean "sed /#local/d | tr A-Z a-z"
	git -C top config filter.local.smudge "tr a-z A-Z"
	for edit in : 'echo "debug #local" >>f' 'echo One >f' 'echo "\$Id: mine \$" >id'; do
		rm top/lib/{f,id}
		git -C top checkout -q .
		same "$(cat top/lib/f)" ONE
		(cd top/lib && eval "$edit")
		git -C top diff --quiet
		built "$([[ $edit == : ]] && echo false || echo true)"
	done
}

@test "line ends that only an editor converted are clean if git converts them back" {
	commit_all top
	printf 'one\r\n' >top/lib/f
	built true
	echo '* text=auto' >top/.git/info/attributes
	built false
}

@test "LFS files are clean until they are edited" {
	need git-lfs
	git init -q top
	git lfs install --skip-repo
	git -C top lfs track lib/f
	commit_all top
	built false f
	echo two >top/lib/f
	built true
}

@test "a submodule is compared with its own commit, and recorded" {
	put inner/i <<<one
	first=$(commit_all inner)
	git init -q top
	git -C top -c protocol.file.allow=always submodule -q add ../inner lib/inner
	commit_all top
	built false "f inner/i"
	same "$(jq -r '.sources[0].submodules[] | .path + " " + .commit' info/provenance.json)" "inner $first"
	git -C top config submodule.lib/inner.ignore all
	echo two >top/lib/inner/i
	built true
	commit_all top/lib/inner
	built true
}

# edit_midway EDIT SOURCE: an earlier step runs EDIT in top/lib, after the source has been hashed.
edit_midway() {
	put r/recipe.yaml <<-EOF
		recipe: {name: r, version: '1'}
		outputs:
		- {package: {name: first}, build: {script: 'touch \$PREFIX/x; cd $PWD/top/lib; $1'}}
		- package: {name: p}
		  source: {path: $2}
		  requirements: {host: [first]}
		  build: {script: 'mkdir \$PREFIX/seen; cp f \$PREFIX/seen'}
	EOF
}

@test "an edit of any kind during the run is noticed in the copy" {
	same_size='touch -r f ../../time; echo eno >f; touch -r ../../time f'
	ln -s f top/lib/link
	commit_all top
	for edit in "$same_size" 'chmod +x f' 'ln -sf g link' 'git tag new'; do
		edit_midway "$edit" ../top
		run -1 pkgtool build -r r --offline
		has "was changed during this run, so the source is no longer commit"
		git -C top checkout -q HEAD -- .
		echo one >top/lib/f
	done
	edit_midway "true; $same_size" ../top/lib/f
	run -0 built null
	has "so the step cannot be reused"
	echo one >top/lib/f
	built null
	same "$(cat seen/f)" one
}
