# How the keys of a meta.yaml shape its packages, with conda-build as the judge where it can be.
# A line that ends in a bracket would be a selector, so such lists are written as blocks.
# slow
# shellcheck disable=SC2016 # recipes are written literally

load ../support/common
load ../support/packages
load ../support/differential

setup() {
	isolate
	need micromamba
	export CONDA_PKGS_DIRS=$PWD/pkgs CONDA_OFFLINE=true
}

build() { pkgtool build -r recipe --output-dir ours --offline "$@"; }

# build_both [OPTION...]: both tools make the same packages of recipe/.
build_both() {
	need conda-build
	build "$@"
	build_with_conda_build "$@"
	same_packages
}

@test "files, links, link scripts, features, an app and licences" {
	put recipe/LICENSE <<<recipe
	put recipe/third/a/COPYING <<<third
	put recipe/icon.png <<<picture
	for script in pre-link post-link pre-unlink activate deactivate; do
		echo "true $script" >"recipe/$script.sh"
	done
	put recipe/meta.yaml <<-'EOF'
		package: {name: files, version: 1.10}
		build:
		  number: 3
		  track_features:
		    - slow
		    - old
		  features:
		    - fast
		  no_link:
		    - share/te*
		app: {entry: tool --show, icon: ./icon.png, type: desk, summary: A tool}
		about:
		  home: https://example.invalid/files
		  dev_url: https://example.invalid/files.git
		  doc_url: https://example.invalid
		  license: MIT
		  license_family: MIT
		  license_url: https://example.invalid/licence
		  license_file:
		    - LICENSE
		    - third/
		    - third/a/COPYING
		    - docs/NOTICE
		  summary: Files of every kind
		  description: |
		    Two
		    lines
		  tags:
		    - one
		extra:
		  recipe-maintainers: [nobody]
	EOF
	put recipe/build.sh <<-'EOF'
		mkdir docs && echo work | tee LICENSE >docs/NOTICE
		cd "$PREFIX"
		mkdir -p bin lib share/{empty,info,a,a-b,.git,conda-meta} conda-meta
		echo "$PREFIX" >share/text
		printf '%s\0' "$PREFIX/x:$PREFIX/y" >share/binary
		echo /opt/anaconda1anaconda2anaconda3/etc >share/classic
		touch lib/{a.la,a.pyo,x.py,x.so} share/{.DS_Store,info/dir,a/z,a-b/z,backup~}
		touch CACHEDIR.TAG share/{.git/HEAD,conda-meta/a,a.pyc,.gitignore,.gitmodules}
		echo secret >"share/private ü" && chmod 600 "share/private ü"
		echo true | tee bin/plain share/run >bin/tool && chmod 700 bin/tool share/run && ln bin/tool bin/hard
		printf '#!/usr/bin/python -u\nprint(1)\n' >bin/script
		printf '#!/usr/bin/env python\nprint(1)\n' >bin/by-env
		printf '#!%s/bin/perl -w\nprint(1)\n' "$PREFIX" >bin/perl-script
		printf '#!/usr/bin/perl -w\nprint(1)\n' >bin/system-perl
		ln -s "$PREFIX/share/text" bin/absolute
		ln -s absolute bin/chain
		ln -s ../share/a bin/folder
		ln -s folder/z bin/through
		ln -s nowhere bin/dangling
		ln -s /etc/os-release bin/outside
	EOF
	build_both
	same_trees files

	info=unpacked/ours/linux-64/files-1.10-fast_3.conda/info
	cmp recipe/meta.yaml $info/recipe/meta.yaml.template
	cmp recipe/icon.png $info/icon.png
	run -0 pkgtool rebuild --offline ours/linux-64/files-*.conda
	has identical

	echo "true changed" >recipe/post-link.sh
	build
	unpack ours/linux-64/files-*.conda changed
	cmp recipe/post-link.sh changed/bin/.files-post-link.sh
}

@test "outputs choose their files, RPATHs and placeholders" {
	git init -q recipe
	put_greeter recipe
	echo "true own" >recipe/listed-post-link.sh
	echo "true named" >recipe/named.sh
	echo "true top" >recipe/post-link.sh
	echo "true on" >recipe/listed-activate.sh
	put recipe/build.sh <<-'EOF'
		cc() { command cc -Wl,--build-id=none "$@"; }
		. "$RECIPE_DIR/library.sh"
		. "$RECIPE_DIR/program.sh"
		link() { cc "$RECIPE_DIR/main.c" -L"$PREFIX/lib" -lgreet -o "$PREFIX/bin/$1" "${@:2}"; }
		link mixed -Wl,-rpath,/opt/kept:"$PREFIX/lib/sub":'$ORIGIN/../x:$ORIGIN/../..'
		link old-style -Wl,--disable-new-dtags,-rpath,"$PREFIX/first"
		link as-built -Wl,-rpath,/opt/kept
		cd "$PREFIX"
		mkdir -p doc/{deep/er,.hidden,other} etc
		touch doc/{a.txt,.dot.txt,b.md,deep/c.txt,deep/er/d.txt,.hidden/e.txt,other/f.md}
		echo "$PREFIX" | tee etc/{one,two}.txt
		printf '%s\0' "$PREFIX" | tee etc/{one,two}.bin
	EOF
	put recipe/meta.yaml <<-'EOF'
		package: {name: parts, version: "2"}
		outputs:
		  - name: listed
		    files:
		      - "doc/*.txt"
		      - doc/deep
		      - "doc/o*"
		  - name: sifted
		    files:
		      include:
		        - "doc/**/*.txt"
		        - doc/other/
		      exclude:
		        - "doc/*/c.tx?"
		    build: {post-link: named, noarch: generic, include_recipe: false}
		  - name: libgreet
		    files:
		      - lib
		      - share
		  - name: greet
		    files:
		      - bin
		    build:
		      rpaths:
		        - lib/
		        - lib/extra
		      binary_relocation:
		        - bin/greet
		        - bin/mixed
		        - bin/old-style
		      missing_dso_whitelist:
		        - "*/libgreet.so.1"
		      runpath_whitelist:
		        - /opt/kept
		  - name: named-files
		    files:
		      - etc
		    build: {has_prefix_files: [etc/one.txt], binary_has_prefix_files: [etc/one.bin]}
		  - name: texts-only
		    files:
		      - etc
		      - bin/old-style
		    build: {detect_binary_files_with_prefix: false, binary_relocation: false}
		  - name: one-ignored
		    files:
		      - etc
		    build: {ignore_prefix_files: [etc/one.txt], no_link: ["*.bin"]}
		  - name: no-prefix
		    files:
		      - etc
		    build: {ignore_prefix_files: true}
		  - name: taken-over
		    build:
		      always_include_files:
		        - "doc/*.txt"
		      script: echo changed | tee "$PREFIX"/doc/{a.txt,deep/c.txt,new}
		    requirements: {host: [listed]}
		  - name: parts
		    requirements: {run: [listed]}
	EOF
	build_both
	run -0 pkgtool rebuild --offline ours/linux-64/greet-*.conda
	has identical

	# What comes from the cache with new metadata keeps all that is said of its files.
	echo "about: {summary: New}" >>recipe/meta.yaml
	run -0 build --explain
	has "sifted: packaged again without its script"
	for package in noarch/sifted-2-0.conda linux-64/libgreet-2-0.conda; do
		unpack "ours/$package" "again/$package"
		diff -r --no-dereference -x about.json -x build_record.json -x recipe \
			"unpacked/ours/$package" "again/$package"
	done
}

@test "run exports, pins and the spelling of dependencies" {
	put given/meta.yaml <<-'EOF'
		package: {name: given, version: 1.2.3}
		outputs:
		  - name: tool
		    run_exports: {strong: [tool-runtime >=1], weak: [tool-weak], strong_constrains: [tool-old <0]}
		  - name: tool-runtime
		    run_exports:
		      - chained
		  - name: library
		    run_exports:
		      weak:
		        - {{ pin_subpackage('library', max_pin='x.x') }}
		        - extra 1.2
		      weak_constrains:
		        - library-docs 1.2.*
		      noarch:
		        - library-any
		  - name: loud
		    run_exports:
		      - noise
		  - name: openssl
		    version: 1.1.1w
		  - name: numpy
		    version: 1.26.4
		  - name: held
		  - name: plain
	EOF
	put recipe/conda_build_config.yaml <<-'EOF'
		numpy:
		  - "1.26"
		pin_run_as_build:
		  held: {max_pin: x.x}
	EOF
	put recipe/meta.yaml <<-'EOF'
		package: {name: needs, version: 4.5.6}
		outputs:
		  - name: receives
		    requirements: {build: [tool], host: [library 1.2, loud]}
		  - name: receives-any
		    build: {noarch: generic}
		    requirements: {build: [tool], host: [library]}
		  - name: receives-without-host
		    requirements: {build: [tool, library]}
		  - name: ignores
		    build: {ignore_run_exports: [extra, tool-old, tool, library >=1], ignore_run_exports_from: [loud]}
		    requirements: {build: [tool], host: [library, loud]}
		  - name: ignores-all
		    build: {ignore_run_exports: ["*"]}
		    requirements: {build: [tool], host: [library]}
		  - name: exports
		    build:
		      run_exports:
		        weak:
		          - {{ pin_subpackage('exports', min_pin='x.x', max_pin='x.x.x') }}
		          - plain 1.2
		        strong:
		          - {{ pin_subpackage('exports', exact=True) }}
		        noarch:
		          - plain
		        weak_constrains:
		          - {{ pin_compatible('plain') }}
		        strong_constrains:
		          - other<2
		    requirements: {host: [plain]}
		  - name: receives-own
		    requirements:
		      host:
		        - {{ pin_subpackage('exports', exact=True) }}
		      run:
		        - exports >=4
		  - name: pins
		    requirements:
		      host:
		        - openssl
		        - plain
		        - held
		        - numpy x.x
		        - loud
		      run:
		        - {{ pin_compatible('openssl', max_pin='x.x.x') }}
		        - {{ pin_compatible('plain', lower_bound='1.0', upper_bound='3') }}
		        - {{ pin_compatible('loud', exact=True) }}
		        - {{ pin_compatible('absent') }}
		        - held
		        - numpy x.x
		      run_constrained:
		        - {{ pin_compatible('held', min_pin='x', max_pin='x.x') }}
		        - {{ pin_subpackage('exports', max_pin=None) }}
		  - name: spells
		    requirements:
		      run:
		        - zebra
		        - a 1.2
		        - b=1.2
		        - c==1.2
		        - d>=1.2,<2
		        - e 1.2 h1_0
		        - f 1.2*
		        - g * mpi_*
		        - h >=1
		        - h <3
		        - h
		        - i ~=1.2
		        - j 1.2|1.4
		        - conda-forge::k >=1
		        - l=1.2=h1_0
		        - m ==1.2
		        - o !=1.2
		      run_constrained:
		        - z 1.2
		        - y>=1
		        - x ==1.2
		        - w=1.2
		        - v 1.2 h1_0
		        - z
	EOF
	pkgtool build -r given --output-dir channel --offline
	build_both -c "$PWD/channel"
}

@test "a bare version stands for its series in the top-level build too" {
	put given/meta.yaml <<<'package: {name: library, version: 1.2.3}'
	pkgtool build -r given --output-dir channel --offline
	put recipe/meta.yaml <<-'EOF'
		package: {name: top, version: "1"}
		build: {script: 'ls "$PREFIX/conda-meta" | grep library >"$PREFIX/found"'}
		requirements: {host: [library 1.2]}
		outputs:
		  - {name: part, files: [found]}
	EOF
	build -c "$PWD/channel"
	unpack ours/linux-64/part-*.conda part
	same "$(<part/found)" library-1.2.3-0.json
}

@test "a package without its recipe has its commit, and conda-build's name despite the pin" {
	put recipe/meta.yaml <<-'EOF'
		{% set tool_version = environ.get("TOOL_VERSION") %}
		package: {name: tool, version: "{{ tool_version }}"}
		source: {git_url: ../}
		build: {include_recipe: false, noarch: generic, script: 'touch "$PREFIX/tool"'}
	EOF
	printf '[pin tool]\nurl = .\n' >VERSIONS
	commit=$(commit_all .)
	TOOL_VERSION=7 build
	unpack ours/noarch/tool-7-0.conda tool
	[[ ! -e tool/info/recipe ]]
	same "$(pkgtool which-commit --offline --short ours/noarch/tool-7-0.conda)" "$commit"
	run -2 pkgtool rebuild --offline ours/noarch/tool-7-0.conda
	has "include_recipe: false"

	sed -i '1s/environ.get(".*")/tool_version | length/' recipe/meta.yaml
	run -0 build --render-only
	[[ $output =~ \"string\":\ \"h[0-9a-f]{7}_0\" ]]
}

@test "a missing library is an error on request, in the recipe's own words" {
	put_greeter recipe
	linked() {
		put recipe/meta.yaml <<-EOF
			package: {name: greet, version: "1"}
			build: {$1}
		EOF
		build
	}
	put recipe/build.sh <<<'. "$RECIPE_DIR/library.sh"; . "$RECIPE_DIR/program.sh"; rm "$PREFIX"/lib/*'
	run -0 linked ""
	has "warning: greet: bin/greet needs libgreet.so.1"
	run -1 linked "error_overlinking: true"
	has "list it in build.missing_dso_whitelist"
	for key in 'missing_dso_whitelist: ["$RPATH/libgreet.so.*"]' 'overlinking_ignore_patterns: ["bin/*"]'; do
		run -0 linked "error_overlinking: true, $key"
		lacks "needs libgreet"
	done
}

@test "a run export that nothing needs is an error on request" {
	put_greeter library
	put library/meta.yaml <<-'EOF'
		package: {name: libgreet, version: "1"}
		build: {script: '. $RECIPE_DIR/library.sh', run_exports: [libgreet]}
	EOF
	pkgtool build -q -r library --offline --output-dir channel
	put_greeter recipe
	put recipe/meta.yaml <<-'EOF'
		package: {name: greet, version: "1"}
		build: {error_overdepending: true}
		requirements: {host: [libgreet]}
	EOF
	cp recipe/program.sh recipe/build.sh
	build -c "$PWD/channel"
	put recipe/build.sh <<<'touch "$PREFIX/nothing"'
	run -1 build -c "$PWD/channel"
	has "no file needs a library of libgreet"
	sed -i /error_overdepending/d recipe/meta.yaml
	build -c "$PWD/channel"
}

@test "what cannot be packaged as written is named with its line" {
	rendered() {
		printf 'package: {name: odd, version: "1"}\n%s\n' "$1" | put recipe/meta.yaml
		build --render-only
	}
	run -2 rendered "build: {noarch: java}"
	has "meta.yaml:2:17: build/noarch must be python or generic"
	run -2 rendered "build: {entry_points: [nothing]}"
	has "meta.yaml:2:24: "
	run -0 rendered "build: {pin_depends: strict}"
	has "meta.yaml:2:22: build/pin_depends has no effect"
	run -0 rendered "about: {prelink_message: NOTE}"
	has "meta.yaml:2:26: about/prelink_message is not packaged"
}
