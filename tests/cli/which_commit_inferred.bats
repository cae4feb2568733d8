#!/usr/bin/env bats
# which-commit: inference from a project's history.

load ../support/common
load ../support/query

setup() {
	isolate
	A=$(hash_of a) B=$(hash_of b) C=$(hash_of c)
}

@test "the pin is followed as it moves from file to file" {
	pin_json project/cmake/versions.json "$A"
	release v23.03.00
	git -C project rm -q cmake/versions.json
	pin_json project/src/cmake/versions/engine_version.json "$B"
	pin_json project/tests/data/versions.json "$C"
	release v24.11.00
	same "$(infer demo-23.03)" "$A"
	run -0 pkgtool which-commit --offline --history project demo-24.11.00
	has "demo 24.11.00  engine  $B  inferred  src/cmake/versions/engine_version.json"
	run -4 infer demo-24.12
	has "the nearest versions of demo: 23.03.00, 24.11.00"
}

@test "every kind of pin file is found by content" {
	next() { release "$1" && git -C project rm -rq .; }
	put project/cmake/deps.cmake <<-END
		# FetchContent_Declare(engine GIT_REPOSITORY x GIT_TAG $C)
		set(TAG "$A" CACHE STRING "")
		FetchContent_Declare(Engine GIT_REPOSITORY https://example.invalid/e.git GIT_TAG \${TAG})
	END
	next v1
	printf '# pinned\r\n%s\r\n' "${B^^}" | put project/deps/ENGINE_COMMIT
	next v2
	put project/Cargo.lock <<-END
		[[package]]
		name = "engine-sys"
		source = "git+https://example.invalid/engine?branch=main#$C"
	END
	next v3
	git -C project config -f .gitmodules submodule.e.path extern/e
	git -C project config -f .gitmodules submodule.e.url https://example.invalid/engine.git
	git -C project add .gitmodules
	git -C project update-index --add --cacheinfo "160000,$A,extern/e"
	git -C project commit -qm submodule
	git -C project tag v4
	same "$(infer demo-1) $(infer demo-2) $(infer demo-3) $(infer demo-4)" "$A $B $C $A"
}

@test "a pin file's name need not be telling, but another's pin is never taken" {
	next() { release "$1" && git -C project rm -rq .; }
	echo "$A" | put project/UPSTREAM_COMMIT
	echo "$C" >project/.git-blame-ignore-revs
	next v1
	echo "$B" | put project/third_party/engine_upstream.txt
	echo "$C" >project/COMMIT
	next v2
	pin_json project/deps/pins "$C"
	next v3
	echo "$A" >project/ZLIB_COMMIT
	next v4
	git -C project rev-parse HEAD >project/REVISION
	next v5
	same "$(infer demo-1) $(infer demo-2) $(infer demo-3)" "$A $B $C"
	run -4 infer demo-4
	run -4 infer demo-5
	lacks "its upstreams are"
}

@test "a pin that leads to no commit is not passed over in silence, nor a mistyped history" {
	pin_json project/versions.json main
	echo "$A" >project/ZLIB_COMMIT
	release v1
	run -0 pkgtool which-commit --offline --history project demo-1
	has "built Engine from the branch 'main'"
	run -4 pkgtool which-commit --offline --history project demo-1 --short
	run -0 pkgtool which-commit --offline --history projet legate-24.06.00
	has "warning: cannot fetch $PWD/projet"
}

@test "pin = PATH:KEY covers other formats, and packages are aliases" {
	printf 'other:\n  rev: %s\nengine:\n  url: x\n  rev: "%s"\n' "$B" "$A" | put project/deps.yaml
	release v1.0
	put VERSIONS <<-END
		[history demo]
		url = project
		packages = demo demo-core
		upstream = engine
		pin = deps.yaml:engine.rev
	END
	same "$(pkgtool which-commit --offline --short demo-core-1.0)" "$A"
	sed -i '/^pin/d' VERSIONS
	run -4 pkgtool which-commit --offline demo-1.0
	has "found no pin of engine"
}

@test "patches that the pin file lists are reported" {
	put project/cmake/pins/engine.json <<-END
		{"engine": {"git_url": "https://example.invalid/engine.git", "git_tag": "$A",
		 "patches": [{"file": "\${current_json_dir}/../patches/half.diff"}]}}
	END
	release v1
	run -0 pkgtool which-commit --offline --history project demo-1
	has "patches: cmake/patches/half.diff"
	for version in 2 3; do
		echo "$version" | put project/cmake/patches/half.diff
		release "v$version"
	done
	run -0 pkgtool diff --offline --history project demo-2 demo-3
	has "~ patch cmake/patches/half.diff"
}

@test "a dev version is counted from its tag, and a hash in the build string beats both" {
	pin_json project/versions.json "$A"
	release v2.0.dev
	change project one >/dev/null
	pin_json project/versions.json "$B"
	second=$(commit_all project)
	pin_json project/versions.json "$C"
	release v2.0
	change project two >/dev/null
	same "$(infer demo-2.0.dev1) $(infer demo-2.0.dev2) $(infer demo-2.0.post1)" "$A $B $C"
	same "$(infer demo-2.0.dev3)" "$C"
	run -4 infer demo-2.0.dev4
	same "$(infer "demo=2.0=py_g${second:0:8}_0")" "$B"
	same "$(infer "demo=2.0=h${second:0:7}_0")" "$C"
	run -4 infer demo=2.0=g1234567_0
	has "commit 1234567, which is not in"
}

@test "the commit that a package records beats its version" {
	pin_json project/versions.json "$A"
	release v1
	pin_json project/versions.json "$B"
	built=$(commit_all project)
	echo "finalized_sources: [{git: ../../, rev: '$built'}]" | put info/recipe/rendered_recipe.yaml
	pack demo 1 0
	same "$(infer demo-1-0.tar.bz2)" "$B"
	run -0 pkgtool which-commit --offline demo-1-0.tar.bz2
	same "$output" "demo 1  demo  $built  recorded"
}

@test "a merge counts all that it brings, as git describe does" {
	pin_json project/versions.json "$A"
	release v1.dev
	git -C project checkout -qb side
	change project side >/dev/null
	git -C project checkout -q main
	pin_json project/versions.json "$B"
	commit_all project >/dev/null
	git -C project merge -q --no-edit side
	[[ $(git -C project describe --tags) == v1.dev-3-* ]]
	same "$(infer demo-1.dev3)" "$B"
	run -4 infer demo-1.dev2
}

@test "branches whose Nth commits pin different commits are ambiguous" {
	pin_json project/versions.json "$A"
	release v1.dev
	change project one >/dev/null
	change project two >/dev/null
	git -C project checkout -qb side v1.dev
	change project three >/dev/null
	pin_json project/versions.json "$B"
	commit_all project >/dev/null
	same "$(infer demo-1.dev1)" "$A"
	run -4 infer demo-1.dev2
	has ambiguous
	has "pins $A"
	has "pins $B"
}

@test "a build from a branch has no answer, whatever hash a script mentions" {
	put project/cmake/get_engine.cmake <<-'END'
		if(NOT DEFINED ENGINE_BRANCH)
		  set(ENGINE_BRANCH collective)
		endif()
		find_engine(VERSION 1 REPOSITORY https://example.invalid/engine.git BRANCH ${ENGINE_BRANCH})
	END
	echo "parser.add_argument('--engine-branch', default='$A')" >project/install.py
	release v23.01.00
	run -4 infer demo-23.01
	has "from the branch 'collective'"
	lacks "$A"
}

@test "a pinned tag is resolved upstream, and pins that conflict are not guessed at" {
	tagged=$(change engine one)
	git -C engine tag v5
	pin_json project/versions.json "v\${version}" "$PWD/engine"
	sed -i 's/"Engine": {/& "version": "5",/' project/versions.json
	release v1
	pin_json project/more.json "$B"
	release v2
	same "$(infer demo-1)" "$tagged"
	run -4 infer demo-2
	has "the pin is ambiguous"
}

@test "declared beats inferred, and --evidence asks for either" {
	pin_json project/versions.json "$A"
	release v1
	printf '[release demo 1]\nengine = %s\n' "$B" >VERSIONS
	same "$(infer demo-1 2>warnings)" "$B"
	grep -q "$B is declared, but $A is inferred" warnings
	same "$(infer demo-1 --evidence inferred)" "$A"
	same "$(pkgtool which-commit --history project --json demo-1 | jq -r '.[0].disagreements[0].commit')" "$A"
}

@test "a remote history is fetched only when nothing local answers" {
	pin_json project/versions.json "$A"
	release v1
	git config --global "url.$PWD/.insteadOf" https://example.invalid/
	put VERSIONS <<-END
		[release demo 0.9]
		engine = $C
		[history demo]
		url = https://example.invalid/project
		upstream = engine
	END
	same "$(pkgtool which-commit --short demo-0.9)" "$C"
	[ ! -e "$PKGTOOL_CACHE/git" ]
	run -4 pkgtool which-commit --offline demo-1
	same "$(pkgtool which-commit --short demo-1)" "$A"
	pin_json project/versions.json "$B"
	release v2
	same "$(pkgtool which-commit --offline --short demo-1)" "$A"
	run -4 pkgtool which-commit --offline demo-2
	same "$(pkgtool which-commit --short demo-2)" "$B"
	rm -rf project
	same "$(pkgtool which-commit --short demo-2)" "$B"
	run -4 pkgtool which-commit demo-3
}

@test "a shallow clone never gives a wrong commit" {
	pin_json project/versions.json "$A"
	release v1.dev
	change project one >/dev/null
	pin_json project/versions.json "$B"
	commit_all project >/dev/null
	mv project full
	git clone -q --depth 1 "file://$PWD/full" project
	same "$(infer demo-1.dev1)" "$A"
	rm -rf full "$PKGTOOL_CACHE"
	run -4 infer demo-1.dev1
}
