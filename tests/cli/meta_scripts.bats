# How the scripts and tests of a meta.yaml run, and what they see.
# slow
# shellcheck disable=SC2016 # recipes are expanded by the build

load ../support/common
load ../support/project
load ../support/packages

setup() {
	isolate
	export RAN=$BATS_TEST_TMPDIR/ran CONDA_PKGS_DIRS=$PWD/pkgs
	unset CFLAGS MAKEFLAGS
}

build() { pkgtool build -r r --offline "$@"; }

# payload NAME: the files that the package installs, without its provenance, on one line.
payload() {
	member "$(package "$1")" info/paths.json | jq -r '.paths[]._path' | grep -v provenance | xargs
}

# interpreters: a channel whose python and perl run this machine's.
interpreters() {
	put tools/recipe.yaml <<-EOF
		recipe: {name: tools, version: "3.12"}
		outputs:
		- {package: {name: python}, build: {script: 'install -D \$RECIPE_DIR/python -t \$PREFIX/bin'}}
		- {package: {name: perl}, build: {script: 'install -D \$RECIPE_DIR/perl -t \$PREFIX/bin'}}
		- {package: {name: helper}, build: {script: 'touch \$PREFIX/helper'}}
	EOF
	printf '#!/bin/sh\nPYTHONPATH=$PREFIX/modules exec %s "$@"\n' "$(command -v python3)" >tools/python
	printf '#!/bin/sh\nexec %s "$@"\n' "$(command -v perl)" >tools/perl
	pkgtool build -q -r tools --offline --output-dir channel
}

conda_build() {
	CONDA_OFFLINE=true conda-build --croot "$PWD/croot" --override-channels -c "file://$PWD/empty" \
		--no-anaconda-upload "$@"
}

# What belongs to conda's own installation or to the machine, and conda-build's settings of itself.
FOREIGN='_.*|CONDA_(EXE|PREFIX_.|PROMPT.*|PYTHON_EXE|SHLVL|STACKED_.)|XML_.*|SHLVL|ROOT|SYS_.*|PATH|HOME'
FOREIGN+='|PIP_CACHE_DIR|CPU_COUNT|.*_PROXY|REQUESTS_CA_BUNDLE|CHERE_INVOKING|MSYS2_PATH_TYPE|SEEN'
FOREIGN+='|extend_keys|ignore_build_only_deps|pin_run_as_build'

# missed NAME [MORE]: the lines that conda-build's script NAME recorded, and ours did not.
missed() {
	grep -q ^PKG_VERSION= "../theirs/$1" &&
		comm -23 <(grep -E '^\w+=' "../theirs/$1" | grep -Ev "^($FOREIGN${2:+|$2})=" | sort) <(sort "../ours/$1")
}

@test "scripts and tests see what conda-build's do, and each tool runs the other's tests" {
	need conda-build
	mkdir -p up/{checks/deep,src} empty/noarch ../{ours,theirs,crossed}
	touch up/{a.dat,src/b.dat,checks/deep/.c}
	commit_all up && git -C up tag v1.0
	echo '{}' >empty/noarch/repodata.json
	put r/record <<-'EOF'
		{
			echo "shell=$0 ${-//x/} $PWD"
			echo "prefix=$(cd "$PREFIX" && echo *.file)"
			echo "files=$(find . -name '*.dat' -o -name .c | sort | xargs)"
			env
		} | sed "s|$PREFIX|HOST|g; s|$BUILD_PREFIX|BUILD|g; s|$SRC_DIR|WORK|g" >"$SEEN/$1"
	EOF
	printf '%s\n' flavor: '- mint' unused: '- 1.10' >r/conda_build_config.yaml
	echo '. "$RECIPE_DIR/record" top; touch "$PREFIX"/{a,b}.file' >r/build.sh
	echo '. "$RECIPE_DIR/record" output; touch "$PREFIX/c.file"' >r/part.sh
	put r/meta.yaml <<-EOF
		package: {name: demo, version: "1.2"}
		source: {git_url: $PWD/up}
		build:
		  number: 3
		  script_env:
		    - SEEN
		    - MISSING
		    - SET=a b=\$PREFIX
		requirements:
		  host:
		outputs:
		  - name: part
		    version: "7"
		    script: part.sh
		    build:
		      script_env:
		        - SEEN
		        - OWN=\$ORIGIN {{ flavor }}
		    test:
		      files:
		        - record
		      source_files:
		        - "*.dat"
		        - check*
		      commands:
		        - . ./record test
	EOF
	export CFLAGS=-Oq FEATURE_NOMKL=1 UNLISTED=1
	SEEN=$BATS_TEST_TMPDIR/theirs conda_build r --output-folder theirs
	SEEN=$BATS_TEST_TMPDIR/ours build
	# conda-build gives the top level stand-ins for these two.
	silent missed top 'PKG_HASH|PKG_BUILD_STRING'
	silent missed output
	run -1 grep -E '^(UNLISTED|MISSING)=' ../ours/*
	# Its tests inherit every variable, and their BUILD_PREFIX does not exist.
	local inherited
	inherited=$(compgen -e | grep -vx CFLAGS | paste -sd'|')
	silent missed test "$inherited|CONDA_(OFFLINE|ROOT|ALLOW.*)|LC_CTYPE|PKG_HASH|RECIPE_DIR|BUILD_PREFIX"
	same "$(payload part)" c.file

	pkgtool test theirs/linux-*/part-*.conda --offline --env "SEEN=$BATS_TEST_TMPDIR/crossed"
	grep -x 'files=./a.dat ./checks/deep/.c' ../crossed/test
	rm ../crossed/test
	SEEN=$BATS_TEST_TMPDIR/crossed conda_build --test "$(package part)"
	grep -x 'files=./a.dat ./checks/deep/.c' ../crossed/test
}

@test "outputs start from the top-level build, and an edit reruns only what it reaches" {
	put r/meta.yaml <<-'EOF'
		package: {name: demo, version: "1"}
		build:
		  script_env:
		    - RAN
		  script:
		    - echo top >>$RAN
		    - test '{{ PREFIX }}' = $BUILD_PREFIX
		    - echo '${{ '{{' }} text }}' >made
		    - touch $PREFIX/{lib,header,forgotten}
		outputs:
		  - name: demo
		    files: lib
		  - name: by-file
		    script: install.sh
		  - name: by-python
		    script: install.py
		  - name: by-program
		    script: install.mk
		    script_interpreter: make -s WORD=$word; -f
		  - name: by-text
		    build:
		      script: test -e $PREFIX/lib; cp made $PREFIX/text
		    requirements:
		      host:
		        - by-file
		  - name: nothing
		    build: {script: touch $PREFIX/forgotten}
	EOF
	echo true >r/by-file-post-link.sh
	echo 'echo file >>$RAN; mv $PREFIX/header $PREFIX/moved' >r/install.sh
	echo 'import os; open(os.environ["PREFIX"] + "/python", "w")' >r/install.py
	printf 'all:\n\techo '\''$(value WORD)'\'' >$(PREFIX)/word\n' >r/install.mk
	run -0 build
	has $'no output claims:\n  forgotten\nhint'
	has 'to package what demo-build installed, such as forgotten, name it in `files`'
	lacks "of the host environment"
	same "$(ran)" "top file"
	same "$(for name in demo by-{file,python,program,text} nothing; do payload "$name"; done | paste -sd,)" \
		"lib,bin/.by-file-post-link.sh moved,python,word,text,"
	same "$(member "$(package by-text)" text) $(member "$(package by-program)" word)" '${{ text }} $word;'

	echo '# edited' >>r/install.sh
	build --build-num 4
	same "$(ran)" file
	echo '# edited' >>r/by-file-post-link.sh
	build --build-num 4
	same "$(ran)" file
	sed -i 's/echo top/echo $PKG_NAME-$PKG_BUILDNUM/' r/meta.yaml
	build --build-num 4 --only demo
	build --build-num 5 --only demo
	same "$(ran)" "demo-4 demo-5"
}

@test "bytecode that the top level leaves of its host's modules reaches no output, unless it is listed" {
	put tool/meta.yaml <<-'EOF'
		package: {name: tool, version: "1"}
		build: {script: touch $PREFIX/tool.py}
	EOF
	pkgtool build -r tool --offline --output-dir channel
	put r/meta.yaml <<-'EOF'
		package: {name: top, version: "1"}
		requirements: {host: tool}
		build:
		  script: cd $PREFIX; mkdir __pycache__; touch own.py __pycache__/{own,tool}.cpython-312.pyc
		outputs:
		  - {name: demo, files: "**"}
	EOF
	build -c channel
	same "$(payload demo)" "__pycache__/own.cpython-312.pyc own.py"

	put listing/recipe.yaml <<-'EOF'
		outputs:
		  - staging: {name: stage}
		    requirements: {host: [tool]}
		    build:
		      script: cd $PREFIX; touch tool.pyc; echo tool.pyc >$RATTLER_BUILD_PACKAGE_FILES
		  - {package: {name: listed, version: "1"}, inherit: stage}
	EOF
	pkgtool build -r listing --offline -c channel
	same "$(payload listed)" tool.pyc
}

@test "a folder that only a run knows is a path in a list of files, and \$NAME in a description" {
	put r/meta.yaml <<-'EOF'
		package: {name: demo, version: "1"}
		build:
		  script: mkdir -p $SP_DIR/demo; touch $SP_DIR/demo/LICENSE
		outputs:
		  - name: demo
		    files:
		      - {{ SP_DIR }}/demo
		      - {{ SRC_DIR }}/other
		app:
		  entry: {{ PYTHON }} -m demo
		about:
		  license_file: {{ STDLIB_DIR }}/site-packages/demo/LICENSE
		  tags: {{ PREFIX }}
		extra:
		  home: {{ PREFIX }}s
	EOF
	run -0 build --python 3.11
	has "'\$SRC_DIR/other' in \`files\` matches no file"
	same "$(payload demo)" lib/python3.11/site-packages/demo/LICENSE
	unpack "$(package demo)" unpacked
	[[ -f unpacked/info/licenses/LICENSE ]]
	same "$(jq -r .app_entry unpacked/info/index.json)" '$PYTHON -m demo'
	same "$(jq -r '.tags + " " + .extra.home' unpacked/info/about.json)" '$PREFIX ${PREFIX}s'
}

@test "build and host are one prefix without a host section or compiler(), as in conda-build" {
	put tool/meta.yaml <<<'package: {name: gcc_linux-64, version: "1"}'
	pkgtool build -r tool --offline --output-dir channel
	echo '[ $PREFIX != $BUILD_PREFIX ] || echo $PKG_NAME >>$RAN; touch $PREFIX/$PKG_NAME' | put r/part.sh
	put r/meta.yaml <<-'EOF'
		package: {name: meta, version: "1"}
		build: {script: touch compiled}
		outputs:
		  - {name: meta, requirements: {run: bare}}
		  - {name: bare, script: part.sh}
		  - {name: named, script: part.sh, requirements: {build: gcc_linux-64}}
		  - {name: called, script: part.sh, requirements: {build: "{{ compiler('c') }}"}}
		  - {name: hosted, script: part.sh, requirements: {host: bare}}
		  - {name: merged, script: part.sh, requirements: {host: bare}, build: {merge_build_host: true}}
		  - {name: apart, script: part.sh, build: {merge_build_host: false}}
	EOF
	build -c channel --fail-empty --env "RAN=$RAN"
	same "$(sort "$RAN" | xargs)" "bare merged named"
}

@test "a script stops at its first failure, and one that is unclear or missing is refused" {
	put r/meta.yaml <<<'package: {name: demo, version: "1"}'
	printf '%s\n' 'false | true' 'test -e absent' "touch $RAN" >r/build.sh
	run -1 build
	has "line 2 failed: test -e absent"
	[[ ! -e $RAN ]]
	echo 'build: {script: "true"}' >>r/meta.yaml
	run -2 build
	has "meta.yaml:2:"
	has "this script and the file build.sh cannot both be the script"
	sed -i '2s/.*/outputs:\n  - {name: part, script: gone.sh}/' r/meta.yaml
	run -2 build
	has "meta.yaml:3:26: the script gone.sh is not in"
	sed -i '3s/script: gone.sh/test: {script: gone.py}/' r/meta.yaml
	run -2 build
	has "the script gone.py is not in"
}

@test "passed variables count for the cache and for a night, and [env] and --env reach them" {
	put r/meta.yaml <<-'EOF'
		package: {name: demo, version: "1"}
		build:
		  script_env:
		    - RAN
		    - MODE
		    - USE_TOKEN
		  script: echo "${MODE-unset}$USE_TOKEN$CFLAGS" | tee -a $RAN >$PREFIX/mode
	EOF
	build && OTHER=1 build
	MODE=fast build && MODE='' build --env CFLAGS=-g && CFLAGS=-Og build
	USE_TOKEN=0 build && USE_TOKEN=1 build
	MODE=fast build
	same "$(ran)" "unset fast -g unset-Og unset0 unset1"
	same "$(member "$(package demo)" mode)" fast

	printf '%s\n' '[env]' 'MODE = file' >VERSIONS
	MODE=fast build && MODE=fast build --env MODE=option
	same "$(ran)" "file option"

	printf '%s\n' '[nightly]' 'channel = ./channel' 'label = nightly' >VERSIONS
	local mode
	for mode in one one two; do MODE=$mode pkgtool nightly -r r --offline; done
	same "$(pkgtool list channel --json | jq length)" 2
}

@test "a credential reaches the script, but no log, package or cache key" {
	put r/conda_build_config.yaml <<<'unused_password: hunter-variant'
	put r/meta.yaml <<-'EOF'
		package: {name: demo, version: "1"}
		build:
		  script_env:
		    - RAN
		    - LEAK
		    - A_TOKEN
		    - B_TOKEN={{ environ["B_TOKEN"] }}
		    - GIVEN_TOKEN
		    - E_TOKEN={{ environ["PAT"] }}
		  script:
		    - echo $A_TOKEN $B_TOKEN {{ C_PASSWORD }} $GIVEN_TOKEN | tee -a $RAN
		    - echo ${LEAK:+${!LEAK}} >$PREFIX/file
		test:
		  commands:
		    - echo $A_TOKEN $GIVEN_TOKEN
		extra:
		  upload: {{ environ["D_TOKEN"] }}
	EOF
	export A_TOKEN=hunter-aaa1 B_TOKEN=hunter-bbb2 C_PASSWORD=hunter-ccc3 D_TOKEN=hunter-eee5 PAT=hunter-fff6
	local name given=(--env GIVEN_TOKEN=hunter-ddd4)
	run -0 build "${given[@]}" --explain
	has "pass it in build.script_env"
	lacks hunter
	same "$(ran)" "hunter-aaa1 hunter-bbb2 hunter-ccc3 hunter-ddd4"
	unpack "$(package demo)" unpacked
	rm unpacked/info/recipe/conda_build_config.yaml
	run -1 grep -r hunter unpacked output "$PKGTOOL_CACHE"
	run -0 build --render-only "${given[@]}"
	lacks hunter

	A_TOKEN=hunter-new1 B_TOKEN=hunter-new2 build "${given[@]}"
	silent ran
	(unset A_TOKEN && build "${given[@]}")
	same "$(ran)" "hunter-bbb2 hunter-ccc3 hunter-ddd4"
	for name in A_TOKEN GIVEN_TOKEN; do
		LEAK=$name run -1 build "${given[@]}"
		has "$name"
		lacks hunter
	done
	printf '%s\n' 'outputs:' '  - {name: part, files: file, build: {number: 1}}' >>r/meta.yaml
	LEAK=A_TOKEN run -1 build "${given[@]}"
	has A_TOKEN
}

@test "each kind of test runs, from the package, and again after any change that it can see" {
	need perl
	interpreters
	put r/meta.yaml <<-'EOF'
		package: {name: demo, version: "1"}
		build:
		  script_env:
		    - RAN
		    - MODE
		  script:
		    - echo build >>$RAN
		    - mkdir $PREFIX/modules made
		    - echo 'import os; print("import", file=open(os.environ["RAN"], "a"))' >$PREFIX/modules/demo.py
		    - echo 'echo made' >made/tool; chmod +x made/tool
		test:
		  requires:
		    - helper
		  files:
		    - data
		  source_files:
		    - made/
		  imports:
		    - demo
		  commands:
		    - test -e {{ PREFIX }}/helper
		    - echo $(cat data/word) $(made/tool) >>$RAN
		about: {summary: first}
	EOF
	put r/data/word <<<one
	ln -s ../../tools r/data/link
	echo 'echo sh >>$RAN' >r/run_test.sh
	echo 'import os; print("py", file=open(os.environ["RAN"], "a"), flush=True)' >r/run_test.py
	echo 'system("echo pl >>$ENV{RAN}");' >r/run_test.pl
	run -0 build -c channel
	has "'data/link' is a link to no file"
	same "$(ran)" "build py import pl sh one made"
	same "$(payload demo)" modules/demo.py
	sed -i s/first/second/ r/meta.yaml
	build -c channel
	silent ran
	echo 'echo edited >>$RAN' >r/run_test.sh
	build -c channel
	same "$(ran)" "py import pl edited one made"
	echo two >r/data/word
	build -c channel
	same "$(ran)" "build py import pl edited two made"

	mv r gone
	pkgtool test "$(package demo)" -c channel --offline
	same "$(ran)" "py import pl edited two made"
	mv gone r
	sed -i 's/^    - demo$/    - absent/' r/meta.yaml
	run -1 build -c channel
	has "No module named 'absent'"
}

@test "an output has its own tests, except that the top level's win for its name" {
	put r/meta.yaml <<-'EOF'
		package: {name: demo, version: "1"}
		build:
		  script_env:
		    - RAN
		test:
		  commands: echo top-$PKG_NAME >>$RAN
		  script: part.sh
		outputs:
		  - name: demo
		    test: {commands: "false"}
		  - name: untested
		  - name: part
		    test: {script: part.sh}
		  - name: reader
		    test: {commands: . $RECIPE_DIR/parent/part.sh}
	EOF
	echo 'echo beside-$PKG_NAME >>$RAN' >r/run_test.sh
	echo 'echo old-$PKG_NAME >>$RAN' >r/part.sh
	run -0 build
	has "meta.yaml:7:11: as in conda-build, this script does not run"
	same "$(ran)" "beside-demo top-demo old-part old-reader"
	sed -i s/old/new/ r/part.sh
	build --only reader
	same "$(ran)" new-reader
}

@test "downstreams run their tests beside the new package, and one that is not there is a warning" {
	put r/meta.yaml <<-'EOF'
		package: {name: library, version: "1"}
		build: {script: echo good >$PREFIX/state}
		test:
		  downstreams:
		    - user
	EOF
	run -0 build --output-dir channel
	has "(user) was not run"
	put user/meta.yaml <<-'EOF'
		package: {name: user, version: "1"}
		requirements: {run: library}
		test: {files: expected, commands: cmp expected $PREFIX/state}
	EOF
	echo good >user/expected
	pkgtool build -r user --offline -c channel --output-dir users
	build -c users --strict
	sed -i s/good/bad/ r/meta.yaml
	run -1 build -c users
	has "user's test 1"
}

@test "without activation, a dependency is only on PATH" {
	put tools/meta.yaml <<<'package: {name: tool, version: "1"}'
	put tools/build.sh <<-'EOF'
		mkdir -p "$PREFIX/bin" "$PREFIX/etc/conda/activate.d"
		echo 'export STATE=active' >"$PREFIX/etc/conda/activate.d/tool.sh"
		printf '#!/bin/sh\necho "${STATE:-inactive}"\n' >"$PREFIX/bin/state"
		chmod +x "$PREFIX/bin/state"
	EOF
	pkgtool build -q -r tools --offline --output-dir channel
	put r/build.sh <<<'touch "$PREFIX/$(state)"'
	put r/meta.yaml <<-'EOF'
		package: {name: user, version: "1"}
		requirements: {build: [tool], host: []}
	EOF
	build -c "$PWD/channel"
	same "$(payload user)" active
	echo 'build: {activate_in_script: false}' >>r/meta.yaml
	build -c "$PWD/channel"
	same "$(payload user)" inactive
}
