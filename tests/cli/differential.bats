# pkgtool and rattler-build make equivalent packages from the same recipes.
# slow
# shellcheck disable=SC2016 # $ORIGIN is meant literally

load ../support/common
load ../support/packages
load ../support/differential

setup() {
	isolate
	need rattler-build micromamba
}

# build_both [OPTION...]: recipe/ into ours/ and theirs/.
build_both() {
	pkgtool build -r recipe --output-dir ours --test skip "$@"
	rattler-build build -r recipe --output-dir theirs --test skip --experimental "$@" \
		2>theirs.log || { cat theirs.log && return 1; }
}

@test "files, links, placeholders, edits and licences" {
	put recipe/LICENSE <<<recipe
	put recipe/third/a/COPYING <<<third
	put recipe/recipe.yaml <<-'EOF'
		package: {name: files, version: "1.10"}
		build:
		  number: 3
		  variant: {down_prioritize_variant: -2}
		  files: {include: ["**"], exclude: [share/unwanted]}
		  always_copy_files: [share/text]
		  prefix_detection:
		    ignore: [share/ignored]
		    force_file_type: {binary: [share/forced]}
		  post_process:
		    - {files: ["*.pc"], regex: 'a(b+)(?P<last>c)', replacement: '${last}-$1 $$'}
		  script: |
		    echo work >LICENSE
		    cd "$PREFIX"
		    mkdir -p bin lib/pkgconfig share/{empty,unwanted,info,a,a-b}
		    echo "$PREFIX" >share/text
		    printf '%s\0' "$PREFIX/x:$PREFIX/y" | tee share/binary >share/forced
		    printf '%%PDF%s\0' "$PREFIX" >share/document
		    echo plain >share/ignored
		    echo "abbc, abc" >lib/pkgconfig/files.pc
		    touch lib/a.la lib/a.pyo lib/x.py lib/x.so share/{.DS_Store,info/dir,unwanted/a,a/z,a-b/z}
		    echo secret >"share/private ü" && chmod 600 "share/private ü"
		    echo true >bin/tool && chmod 700 bin/tool && ln bin/tool bin/hard
		    ln -s "$PREFIX/share/text" bin/absolute
		    ln -s absolute bin/chain
		    ln -s ../share bin/folder
		    ln -s folder/ignored bin/through
		    ln -s nowhere bin/dangling
		    ln -s /etc/os-release bin/outside
		    ln -s "$PREFIX/lib/" bin/slash
		    mkdir -p share/{.git,conda-meta} conda-meta
		    touch CACHEDIR.TAG share/{CACHEDIR.TAG,.git/HEAD,conda-meta/a,a.pyc,y.py,y.pyd,.gitignore} conda-meta/a
		requirements:
		  run_constraints: ["other <2"]
		  run_exports: ['${{ pin_subpackage("files", upper_bound="x.x") }}']
		about:
		  license: MIT
		  license_family: MIT
		  license_file: [LICENSE, third/]
		  homepage: https://example.invalid/files
		  repository: https://example.invalid/files.git
		  documentation: https://example.invalid
		  summary: Files of every kind
		  description: |
		    Two
		    lines
		tests:
		  - package_contents: {bin: [tool]}
		  - script: test -f third/a/COPYING -a -f LICENSE
		    files: {recipe: [third/], source: [LICENSE]}
		extra:
		  recipe-maintainers: [nobody]
	EOF
	build_both
	same_packages
	same_trees files
}

@test "binaries get the same RPATHs and bytes" {
	put_greeter recipe
	put recipe/recipe.yaml <<-'EOF'
		recipe: {name: greet, version: "2"}
		outputs:
		  - package: {name: libgreet}
		    build:
		      script: |
		        cc() { command cc -Wl,--build-id=none "$@"; }
		        . "$RECIPE_DIR/library.sh"
		    requirements:
		      run_exports: ['${{ pin_subpackage("libgreet", exact=true) }}']
		  - package: {name: greet}
		    build:
		      dynamic_linking: {rpaths: [lib/, lib/extra], rpath_allowlist: ["/opt/**"]}
		      script: |
		        cc() { command cc -Wl,--build-id=none "$@"; }
		        . "$RECIPE_DIR/program.sh"
		        link() { cc "$RECIPE_DIR/main.c" -L"$PREFIX/lib" -lgreet -o "$PREFIX/bin/$1" "${@:2}"; }
		        link mixed -Wl,-rpath,/opt/kept:/usr/gone:"$PREFIX/lib/sub":'$ORIGIN/../x:$ORIGIN/../..'
		        link old-style -Wl,--disable-new-dtags,-rpath,"$PREFIX/first"
		        (unset LD_RUN_PATH && link none)
		    requirements:
		      host: ['${{ pin_subpackage("libgreet", exact=true) }}']
	EOF
	build_both
	same_packages
	same_trees greet
	same "$(search_path env-ours/bin/mixed)" \
		'RPATH $ORIGIN/../lib:$ORIGIN/../lib/extra:/opt/kept:$ORIGIN/../lib/sub:$ORIGIN/../x'
}

@test "a git source, and a host package's file that is taken over" {
	put upstream/notes <<<first
	commit_all upstream
	put recipe/recipe.yaml <<-EOF
		recipe: {name: notes, version: "1"}
		source: {git: "$PWD/upstream", branch: main}
		outputs:
		  - package: {name: notes}
		    build: {script: 'cp notes "\$PREFIX" && cp notes "\$PREFIX/other"'}
		  - package: {name: notes-edited}
		    build:
		      always_include_files: [notes]
		      script: 'echo second | tee -a "\$PREFIX/notes" "\$PREFIX/other"'
		    requirements: {host: ['\${{ pin_subpackage("notes") }}']}
	EOF
	build_both
	same_packages
	same_trees notes-edited
	same "$(<env-ours/notes)" $'first\nsecond'
}

@test "a staged build split by globs, a noarch output and a metapackage" {
	put recipe/recipe.yaml <<-'EOF'
		recipe: {name: split, version: "3"}
		outputs:
		  - staging: {name: everything}
		    build:
		      script: |
		        mkdir -p "$PREFIX"/{lib,include}
		        echo library >"$PREFIX/lib/libsplit.so.3"
		        ln -s libsplit.so.3 "$PREFIX/lib/libsplit.so"
		        echo "#define ROOT \"$PREFIX\"" >"$PREFIX/include/split.h"
		  - package: {name: libsplit}
		    inherit: everything
		    build: {files: ["lib/*.so.*"]}
		  - package: {name: libsplit-dev}
		    inherit: everything
		    build: {files: [include, lib/libsplit.so]}
		    requirements:
		      run: ['${{ pin_subpackage("libsplit", exact=true) }}']
		  - package: {name: split-data}
		    build:
		      noarch: generic
		      script: echo data >"$PREFIX/data"
		  - package: {name: split}
		    requirements:
		      run: [libsplit-dev, "split-data >=3"]
	EOF
	build_both
	same_packages
	same_trees split
}

@test "Python packages, noarch and not" {
	put recipe/build.sh <<-'EOF'
		mkdir -p "$SP_DIR"/{app/__pycache__,app-1.dist-info} && cd "$SP_DIR"
		echo 'def main(): print("hello")' | tee app/cli.py app/skipped.py >"$PREFIX/bin/app"
		echo 'def (' >app/template.py
		echo pip >app-1.dist-info/INSTALLER
		touch app.egg-info app/__init__.py
		printf '#!%s\nprint(1)\n' "$PYTHON" >"$PREFIX/bin/script" && chmod +x "$PREFIX/bin/script"
	EOF
	put recipe/recipe.yaml <<-'EOF'
		recipe: {name: app, version: "1"}
		outputs:
		  - package: {name: app-any}
		    build:
		      noarch: python
		      script: build.sh
		      python: {entry_points: ["app = app.cli:main"]}
		    requirements: {host: [python 3.12.*], run: [python]}
		  - package: {name: app-here}
		    build:
		      script: build.sh
		      python: {entry_points: ["here = app.cli:main"], skip_pyc_compilation: ["*/skipped.py"]}
		    requirements: {host: [python 3.12.*], run: [python]}
		  - package: {name: app-abi3}
		    build:
		      script: build.sh
		      python: {version_independent: true}
		    requirements: {host: [python 3.12.*], run: [python]}
	EOF
	printf '#!/bin/sh\necho "$3" >>%q\nexec "$@"\n' "$PWD/launched" >launcher && chmod +x launcher
	PKGTOOL_LAUNCHER=$PWD/launcher build_both -c conda-forge
	same_packages
	grep -q /bin/python launched
}
