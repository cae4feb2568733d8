#!/usr/bin/env bats
# What a script learns when it asks its checkout about refs.
# shellcheck disable=SC2016 # the script is expanded by the build

load ../support/common

setup() { isolate; }

# refs_seen COMMIT [URL]: the refs of a checkout of that commit, on one line.
refs_seen() {
	put r/recipe.yaml <<<"package: {name: p, version: '1'}
source: {git: ${2:-../up}, rev: '$1'}"
	echo "git for-each-ref --format='%(refname:short):%(objecttype)' >$PWD/seen # $((++builds))" >r/build.sh
	pkgtool build -q --offline -r r >&2 && xargs <seen
}

@test "a checkout holds the tags of its commit and its ancestors, and no other ref" {
	commit_all up
	git -C up tag old
	git -C up switch -q -c side
	commit_all up side
	git -C up tag aside
	git -C up switch -q main
	built=$(commit_all up)
	git -C up tag -a -m x here
	git -C up tag of-a-tree 'HEAD^{tree}'
	commit_all up
	git -C up tag later
	same "$(builds=1 refs_seen "$built")" "here:tag old:commit"

	git -C up tag -d old
	git -C up tag -f here "$built"
	git -C up tag new "$built~"
	same "$(builds=2 refs_seen "$built")" "here:commit new:commit"
}

@test "a shallow upstream gives the tags within its depth" {
	commit_all up
	git -C up tag old
	built=$(commit_all up)
	git -C up tag here
	git clone -q --depth 1 "file://$PWD/up" shallow
	git -C shallow remote remove origin
	same "$(refs_seen "$built" ../shallow)" here:commit
}

@test "a tag that arrives between the key and the checkout keeps the result out of the cache" {
	built=$(commit_all up)
	put r/recipe.yaml <<-EOF
		recipe: {name: r, version: '1'}
		outputs:
		  - package: {name: first}
		    build: {script: 'test -e $PWD/seen || git -C $PWD/up tag late; touch \$PREFIX/first'}
		  - package: {name: second}
		    source: {git: ../up, rev: '$built'}
		    requirements: {host: [first]}
		    build: {script: 'git tag | tee $PWD/seen >\$PREFIX/second'}
	EOF
	run -0 pkgtool build --offline -r r
	has "the tags of ../up changed during this run"
	git -C up tag -d late
	pkgtool build --offline -r r
	silent cat seen
}
