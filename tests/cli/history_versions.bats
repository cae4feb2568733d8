#!/usr/bin/env bats
# From a version to the project's own commit: which tags count, and what nightlies' versions mean.

load ../support/common
load ../support/query

setup() {
	isolate
	A=$(hash_of a) B=$(hash_of b) C=$(hash_of c) D=$(hash_of d)
}

# pins COMMIT [TAG...]: a commit of ./project that pins the engine there, with those tags.
pins() {
	local tag
	echo "$1" | put project/ENGINE_COMMIT
	commit_all project "$*" >/dev/null
	for tag in "${@:2}"; do git -C project tag "$tag"; done
}

# on DAY COMMAND...: its commits are of noon on that day.
on() {
	GIT_COMMITTER_DATE="$1T12:00:00Z" "${@:2}"
}

# listed WHAT: the versions that match.
listed() {
	pkgtool which-commit --offline --history project --upstream engine "$1" | cut -d' ' -f2 | xargs
}

# pin_version NAME [LINE]: the version of a pin at the tip of ./project.
pin_version() {
	printf '[pin %s]\nurl = project\n%s\n' "$1" "${2:-track = main}" >VERSIONS
	pkgtool pin --json | jq -r '.[0].version'
}

@test "tags that mark a CI run, a day or a flavour are no versions" {
	pins "$A" v1.0.0
	pins "$B" v1 v1.0.0-cu121 v1.0.1-rc1
	pins "$C" v1.0.1 v1.0.1-cu121
	pins "$D" android/release/test-1 ciflow/trunk/123 stable-2023-08-01 sdk-v1.0.5
	same "$(listed demo-1.0)" "1.0.0 1.0.1.rc1 1.0.1"
	same "$(infer demo==1.0.0) $(infer demo-1.0.0) $(infer demo-1.0.1rc1)" "$A $A $B"
	git -C project tag v2.0.0-rc1 HEAD~3
	run -4 infer demo-2.0.0
	has "2.0.0.rc1"
	same "$(infer 'demo=2.0.0.*') $(infer demo-2.0.0rc1)" "$A $A"
	git -C project tag -d v2.0.0-rc1
	run -4 infer demo-123
	run -4 infer demo-1.0.5
	same "$(pin_version demo)" 1.0.1.post1
	same "$(pin_version demo 'track = stable-*')" 2023_08_01
	same "$(pin_version demo 'track = *')" 1.0.1

	same "$(infer demo-1.0.1+cu121) $(infer demo-1.0.0+cpu) $(infer demo-1.0.0+rocm6.1)" "$C $A $A"
	run -4 infer demo-1.0.0+cu121
	has "pins $A"
	has "pins $B"
	run -4 pkgtool which-commit --offline --history project --upstream demo demo-1.0.0+cu121
	has "$(git -C project rev-parse v1.0.0-cu121)"
	run -4 infer demo-1.0.0+acme2
	has "+acme2 is neither a commit nor a known flavour"
}

@test "in a monorepo, a sibling's tag answers only where the tree gives the package that version" {
	pins "$A" demo-v0.4.7
	pins "$B" demolib-v0.4.7
	echo "_current_demolib_version = '0.4.8'" >project/setup.py
	pins "$C" demo-v0.4.8
	pins "$C" demolib-v0.4.9
	echo "_current_demolib_version = '0.5.0'" >project/setup.py
	pins "$D" demo-v0.5.0
	echo "_minimum_demolib_version = '0.5.1'" >project/setup.py
	pins "$A" demo-v0.5.1
	same "$(infer demo-0.4.7) $(infer demolib-0.4.7)" "$A $B"
	same "$(listed demolib)" "0.4.7 0.4.9 0.5.0"
	run -4 infer demolib-0.4.8
	has "The tag demo-v0.4.8 is another package's"
	run -4 infer demolib-0.5.1
	run -4 infer other-0.4.7
	git clone -q project demo
	run -4 pkgtool which-commit --offline --history demo --upstream engine plugin-0.4.7
	has ambiguous
	run -0 pkgtool which-commit --offline --history project --upstream engine --json demolib-0.5.0
	has "$D"
	has "by the tag demo-v0.5.0, where setup.py gives demolib this version"
	same "$(pin_version demolib) $(pin_version demo)" "0.4.9.post2 0.5.1"
	same "$(pin_version other 'track = demolib-v*')" 0.4.9
}

@test "of the series for several languages, a package gets the Python one if that has its name" {
	pins "$A" rs-0.1.0 go/v0.2.0 r-0.2.0
	pins "$B" py-0.1.0 py-0.2.0
	pins "$C" rs-0.2.0 rs-0.3.0
	same "$(infer project-0.2.0) $(pin_version project) $(pin_version demo)" "$B 0.2.0.post1 0.2.0.post1"
	run -4 infer project-0.3.0
	run -4 infer demo-0.2.0

	printf '[project]\nname = "demo"\n' | put project/bindings/python/pyproject.toml
	printf '[project]\nversion = "0.1.5"\n' | put project/packages/plugin/pyproject.toml
	on 2020-01-01 pins "$A" v0.4.0
	pins "$D" py-0.4.0
	pins "$C" core/v0.4.0
	same "$(infer demo-0.4.0) $(infer project-core-0.4.0)" "$D $C"
	run -4 infer other-0.4.0
	has ambiguous
	run -4 infer plugin-0.4.0
	has "packages/plugin/pyproject.toml gives plugin another version"
}

@test "a project's only kind of tag gives its versions, whatever the package is called" {
	pins "$A"
	for pair in llvmorg-17.0.1=17.0.1 go1.22=1.22 b1234=1234 rel-1.2=1.2 release/1.2=1.2 \
		REL_16_1=16_1 hdf5-1_14=1_14 r1.2=1.2 project-1.2=1.2; do
		git -C project tag "${pair%=*}"
		same "$(pin_version demo) $(infer "demo-${pair#*=}")" "${pair#*=} $A"
		git -C project tag -d "${pair%=*}"
	done
	git -C project tag v0.1
	pins "$B" b{1..10}
	same "$(pin_version demo) $(infer demo-0.1) $(infer demo-7)" "10 $A $B"
	pins "$C" b1234
	same "$(infer demo-b1234) $(infer demo-0.0.1234)" "$C $C"
}

@test "a hash in a version names the commit, and so does a wheel's name in any spelling" {
	pins "$A" v25.03.00
	pins "$B"
	short=$(git -C project rev-parse --short=12 HEAD)
	pins "$C"
	for part in "git$short" "$short" "g$short" "g$short.d20240101" "cu121.$short"; do
		same "$(infer "demo-25.5.0a0+$part")" "$B"
	done
	same "$(infer demo-25.3.0+d20240101)" "$A"
	run -4 infer demo-25.3.0+abcdef1
	has "commit abcdef1, which is not in"
	run -4 infer demo-25.3.0+1234567
	run -4 infer demo-25.3.0+20240101

	printf '[history my_demo]\nurl = project\n[release my_tool 2.0]\nengine = %s\n' "$D" >VERSIONS
	for wheel in my_demo-25.3.0-py3-none-any.whl My.Demo-25.3.0-2-cp312-abi3-linux_x86_64.whl \
		my_demo-25.3.0-py3-none-any ./gone/my_demo-25.3.0%2Bcpu-py3-none-any.whl my-demo==25.3.0; do
		same "$(pkgtool which-commit --offline --short "$wheel")" "$A"
	done
	same "$(pkgtool which-commit --offline --short my_tool-2.0-py3-none-any.whl)" "$D"
	run -0 infer "https://example.invalid/my_demo-25.5%2Bg$short-py3-none-any.whl#sha256=00"
	has "going by the wheel's name alone"
	has "$B"
	run -4 infer demo-25.3.0-not-a-wheel
}

@test "a count of commits is taken from the tag that each scheme starts at" {
	echo '[tool.setuptools_scm]' | put project/pyproject.toml
	pins "$A" v1.4.0
	pins "$B"
	pins "$B" v1.4.1
	pins "$C"
	pins "$D"
	pins "$A" v24.10.00a
	pins "$B"
	same "$(infer demo-1.4.1.dev1) $(infer demo-1.4.2.dev2) $(infer demo-1.4.1.post1.dev1)" "$B $D $C"
	same "$(infer demo-24.10.00a1) $(infer demo-24.10.0a1+cu12) $(infer demo-24.10.0a0)" "$B $B $A"
	same "$(infer demo-1.5.0.dev4)" "$D"
	run -4 infer demo-1.4.1.dev3
	# It may be a count, or a rebuild of the release.
	run -4 infer demo-1.4.1.post1
	has "pins $B"
	has "pins $C"
	pins "$B" v25.0
	pins "$B"
	same "$(infer demo-25.0.post1)" "$B"
	run -4 infer demo-1.5.0.dev1
	has "pins $B"
	has "pins $C"

	echo '[project]' >project/pyproject.toml
	pins "$C" v30.0.0
	pins "$D"
	run -4 infer demo-30.0.1.dev1
	has "nothing in the project says that its dev1 counts commits"
	run -4 infer demo-30.0.0.post1
	pins "$C" v31.0.dev0
	pins "$D"
	run -4 infer demo-31.0.dev1
}

@test "a tag that opens or follows a branch is no build's commit" {
	pins "$A" v1.0.0
	pins "$B" v1.0.x v1.1.0.dev0
	echo 'version = "2.0.0.dev0"' >project/pyproject.toml
	pins "$C" v2.0.0.dev0
	pins "$D"
	same "$(infer demo-1.0.0) $(infer demo-1.1.0.dev0)" "$A $B"
	run -4 infer demo-2.0.0.dev0-py3-none-any.whl
	has "this version is written in pyproject.toml"
	same "$(infer "demo-2.0.0.dev0+git20240101.$(git -C project rev-parse --short=12 HEAD)")" "$D"
	run -4 infer demo-1.0.x

	echo 'setup(name="demo", version="3.0.0.dev0")' >project/setup.py
	pins "$A" v3.0.0.dev0
	run -4 infer demo-3.0.0.dev0
	has "this version is written in setup.py"
	echo '__version__ = "4.0.0a0"' | put project/src/demo/__init__.py
	pins "$A" v4.0.0a0
	run -4 infer demo-4.0.0a0
	has "this version is written in src/demo/__init__.py"
}

@test "pip's requirements and source archives name one version" {
	pins "$A" v1.0.0
	pins "$B" v1.0.5 v1.1.5
	for what in 'demo[cuda, test] == 1.0.0' 'demo==1.0.0 ; python_version > "3.9"' demo-1.0.{tar.gz,0.zip}; do
		same "$(infer "$what")" "$A"
	done
	same "$(infer 'demo[cuda]==1.1.*')" "$B"
	run -4 infer demo-1.1.tar.gz
	pins "$C" v1.0.0-rc1
	same "$(infer demo-1.0.0-rc1.tar.gz)" "$C"
}

@test "a date answers only if every commit that it could mean has the same pin" {
	on 2024-01-01 pins "$A" v1.0.0
	on 2024-03-01 pins "$A" v1.1.0
	on 2024-07-01 pins "$A"
	on 2024-07-10 pins "$B"
	on 2024-07-20 pins "$B"
	git clone -q project stale
	git -C project checkout -qb nightly
	on 2024-08-01 pins "$C"
	on 2024-08-10 pins "$B"
	git -C project checkout -q main
	on 2024-09-01 pins "$B"
	# After a `git pull`, what was the branch's tip is a second parent.
	git -C project checkout -qb pulled
	on 2024-09-10 pins "$D"
	on 2024-09-20 pins "$B"
	git -C project checkout -q main
	on 2024-10-01 git -C project merge -q --no-ff --no-edit pulled
	git -C project branch -qd pulled

	same "$(infer demo-1.2.0.dev20240705) $(infer demo-1.2.0a0.dev202407151230+cpu)" "$A $B"
	for day in 0709 0711 0805 0915; do
		run -4 infer "demo-1.2.0.dev2024$day"
		has ambiguous
		has "pins $B"
	done
	run -4 infer demo-1.0.0.dev20231201
	has "begins after 2023-12-01"
	run -4 infer demo-1.0.1.dev20240705
	has "does not fit its date"
	run -4 infer demo-7.0.dev20240705
	has "does not fit its date"

	on 2024-12-01 commit_all stale
	run -4 pkgtool which-commit --offline --history stale demo-1.2.0.dev20240805
	has "does not reach past 2024-08-05"
}
