# A meta.yaml that is wrong, too large or odd, and where pkgtool chooses for itself.
# shellcheck disable=SC2016 # what looks like an expansion is the recipe's

load ../support/common

setup() {
	isolate
}

PACKAGE='package: {name: a, version: 1}'

# recipe LINE...
recipe() {
	printf '%s\n' "$@" >meta.yaml
}

# refused TEXT LINE...: a recipe of these lines exits 2, says TEXT, and builds nothing.
refused() {
	recipe "${@:2}"
	run -2 pkgtool build --offline -r .
	has "$1"
	silent find . -name '*.conda'
}

# shown FILTER [OPTION...]: jq's answer for each rendered recipe, on one line.
shown() {
	pkgtool build --render-only --offline -r . "${@:2}" 2>warnings | jq -r "map(.recipe | $1) | join(\" \")"
}

@test "an error names the line as written, whatever the template and selectors did above it" {
	local above=('{% for i in range(3) %}' 'extra{{ i }}: {}' '{% endfor %}' '{# a' 'comment #}' \
		'gone: 1  # [win]' "$PACKAGE")

	refused "meta.yaml:9:11: " "${above[@]}" 'build:' '  number: many'
	has "9 |   number: many"
	refused "meta.yaml:10:7: invalid match spec" "${above[@]}" 'requirements:' '  run:' '    - b >=<1'
	refused "meta.yaml:9:" "${above[@]}" 'about:' '  summary: a: b'
	has "invalid YAML"
	refused "meta.yaml:8:" "${above[@]}" 'x: {{ 1 | nonsense }}'
	has "nonsense"
	refused "meta.yaml:8:" "${above[@]}" 'x: 1  # [linux and]'
	refused "meta.yaml:8:" "${above[@]}" 'x: 1  # [li.ux]'
	printf 'build:\n  number: many\n' >part.yaml
	refused "part.yaml:2:11: " "${above[@]}" '{% include "part.yaml" %}'
	printf '\n{{ 1 + }}\n' >part.yaml
	refused "part.yaml:2:" "${above[@]}" '{% include "part.yaml" %}'
	refused "within the recipe's folder" "$PACKAGE" '{% include "../work/part.yaml" %}'
}

@test "what needs Python or a solve is refused by name, with the way forward" {
	refused "load_setup_py_data is not supported" '{% set data = load_setup_py_data() %}' "$PACKAGE"
	has "load_file_regex"
	refused "resolved_packages is not supported" "$PACKAGE" '{% for p in resolved_packages("host") %}{% endfor %}'
	has "pin_compatible"
}

@test "an undefined variable renders with a warning, and is refused before a script runs" {
	refused "meta.yaml:3:26: undefined variable 'versoin'" "$PACKAGE" 'build:' \
		'  script: touch $HOME/{{ versoin }}ran'
	[[ ! -e $HOME/ran ]]
	same "$(shown .package.name)" a
	grep -q "undefined variable 'versoin'" warnings
	refused "undefined variable 'versoin'" 'package:' '  name: a' '  version: {{ versoin }}'
}

@test "a variable that is not set is named where it spoils the recipe, and only there" {
	refused "meta.yaml:2:25: CUDA is not set" "$PACKAGE" '{% set v = environ.get("CUDA").split(environ["PY_VER"]) %}'
	lacks "PY_VER is not set"
	recipe 'package:' '  name: a' '  version: {{ environ.get("RELEASE") }}'
	same "$(shown .package.version)" None
	grep -q "RELEASE is not set" warnings
	recipe "$PACKAGE" '{% if environ.get("EXTRA") %}extra: {}{% endif %}'
	same "$(shown .package.version)" 1
	silent cat warnings
}

@test "a template that does not end is stopped at a limit" {
	refused "limit" "$PACKAGE" '{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}'
	refused "limit" "$PACKAGE" '{% macro again() %}{{ again() }}{% endmacro %}{{ again() }}'
	refused "limit" "$PACKAGE" '{% for a in range(9999) %}# {{ "x" * 99999 }}{% endfor %}'
	seq 200000 >numbers
	refused "limit" "$PACKAGE" '{% for a in range(9999) %}{% set b = load_file_regex("numbers", "x", True) %}{% endfor %}'
	refused "depends on itself" 'package:' '  name: a' '  version: 1{{ PKG_VERSION }}'
	printf 'k%d: 1\n' {0..4096} >conda_build_config.yaml
	refused "more keys than the limit of 4096" "$PACKAGE"
	for key in a b c d e f g h i j k l m; do printf '%s:\n- 1\n- 2\n' $key; done >conda_build_config.yaml
	refused "more variants than the limit of 4096" "$PACKAGE" "note: $(printf '{{ %s }}' {a..m})"
	{ echo 'a:' && seq -f '- %g' 4097; } >conda_build_config.yaml
	refused "more values than the limit of 4096" "$PACKAGE"
}

@test "CRLF, a BOM and a missing last newline change nothing" {
	recipe '{% set v = "1.10" %}' 'package:' '  name: a' '  version: {{ v }}' 'requirements:' '  host:' \
		'    - zlib  # [linux]' '    - other  # [win]'
	printf 'zlib:\n  - 1.2  # [unix]\n  - 1.3\n' >conda_build_config.yaml
	pkgtool build --render-only -r . >plain.json
	same "$(jq -r 'map(.recipe | .package.version, .requirements.host[]) | join(",")' plain.json)" \
		"1.10,zlib 1.2.*,1.10,zlib 1.3.*"
	for file in meta.yaml conda_build_config.yaml; do
		printf '\357\273\277%s' "$(sed 's/$/\r/' $file)" >saved && mv saved $file
	done
	pkgtool build --render-only -r . | cmp - plain.json
	printf 'package:\n  name: caf\351\n' >meta.yaml
	run -2 pkgtool build --render-only -r .
	has "meta.yaml:2:"
	has "UTF-8"
}

@test "brackets that conda-build takes for a selector get a warning, except in --variants" {
	recipe "$PACKAGE" 'requirements:' '  host:' '    - zlib'
	echo 'zlib: [1.2, 1.3]' >conda_build_config.yaml
	same "$(shown '.requirements.host[]')" zlib
	grep -q "conda_build_config.yaml:1:7: .*selector" warnings
	same "$(shown '.requirements.host[]' --variants 'zlib: [1.2, 1.3]')" "zlib 1.2.* zlib 1.3.*"
}

@test "of variants or outputs that share a name, the last is kept, with one warning" {
	recipe "$PACKAGE" 'build: {string: fixed}' 'requirements:' '  host:' '    - zlib'
	same "$(shown '.requirements.host[]' --variant zlib=1,3,2)" "zlib 2.*"
	same "$(grep -c 'only the last' warnings)" 1
	recipe "$PACKAGE" 'outputs:' '  - name: b' '    version: 2' '  - name: b' '    version: 3'
	same "$(shown .package.version)" 3
	grep -q 'meta.yaml:3:5: .*a later output of this name' warnings
}

@test "a recipe that is skipped for the first Python is tried with the others" {
	recipe "$PACKAGE" 'build:' '  skip: true  # [py<311]'
	same "$(shown .package.name --python 3.10 --python 3.12)" a
	silent shown '.package.name' --python 3.10
}

@test "an open version gives a provisional name when shown, and a real one when built" {
	mkdir perl
	for version in 5.11.2 5.12.1; do
		echo "package: {name: perl, version: $version}" >perl/meta.yaml
		pkgtool build -q --offline -r perl --output-dir channel
	done
	recipe "$PACKAGE" 'requirements:' '  host:' '    - perl >=5.10' '  run:' '    - perl'
	same "$(shown .build.string --variant perl=5.11.2)" "pl>=510_0"
	grep -q 'meta.yaml:4:7: .*provisional' warnings
	pkgtool build -q --offline -r . -c ./channel --variant perl=5.11.2
	[[ -f output/linux-64/a-1-pl5112_0.conda ]]
}

@test "only a recipe with outputs can do without a name" {
	refused "the package has no name" 'package: {version: 1}'
	recipe 'build: {script: touch $PREFIX/file}' 'outputs:' '  - name: b' '    version: 2' '    files:' '      - file'
	pkgtool build -q --offline -r .
	[[ -f output/linux-64/b-2-0.conda ]]
}

@test "an output may constrain a sibling that needs it" {
	recipe "$PACKAGE" 'outputs:' '  - name: base' '    requirements:' '      run_constrained:' \
		'        - {{ pin_subpackage("addon", exact=True) }}' '  - name: addon' '    requirements:' '      run:' \
		'        - {{ pin_subpackage("base", exact=True) }}'
	pkgtool build -q --offline -r .
	same "$(jq -r '.["packages.conda"][] | (.constrains // .depends)[]' output/linux-64/repodata.json | xargs)" \
		"base 1 0 addon 1 0"
}

@test "a source that is out of reach stops a build, but not showing the recipe" {
	recipe 'package:' '  name: a' '  version: {{ environ.get("GIT_DESCRIBE_TAG", "0") }}' \
		'source: {git_url: "http://127.0.0.1:9/a.git"}'
	same "$(shown .package.version)" 0
	grep -q 'GIT_ variables stay unset' warnings
	run -4 pkgtool build --offline -r .
	has "cannot fetch"
}

@test "script_env may extend a variable that the template reads" {
	recipe "$PACKAGE" 'build:' '  script_env:' '    - FLAGS={{ environ["FLAGS"] }} -g'
	same "$(FLAGS=-O2 shown .build.script.env.FLAGS)" "-O2 -g"
}

@test "a built output has its own PKG_ variables, and may take the words of a sibling's pin" {
	recipe "$PACKAGE" 'outputs:' '  - name: dev' '    build:' \
		"      string: {{ pin_subpackage('lib', exact=True).split(' ')[-1] }}" '    requirements:' '      run:' \
		"        - {{ pin_subpackage('lib', exact=True) | replace(' ', '=') }}" \
		'  - name: lib' '    version: 5' '    build:' '      number: 6' '      string: n{{ PKG_BUILDNUM }}' \
		'    requirements:' '      run_constrained:' '        - old-{{ PKG_NAME }} {{ PKG_VERSION }}'
	same "$(shown .build.string)" "n0 lib"
	grep -q 'meta.yaml:5:15: .*provisional' warnings
	grep -q "meta.yaml:9:5: .*top level's PKG_NAME" warnings
	pkgtool build -q --offline -r .
	same "$(jq -r '.["packages.conda"] | to_entries[] | .key, (.value | .constrains // .depends)[]' \
		output/linux-64/repodata.json | xargs)" "dev-1-n6.conda lib 5 n6 lib-5-n6.conda old-lib 5"
}

@test "an output's PKG_ variables reach an included file, and need not suit the top level's lines" {
	echo '{}' >a.json
	echo '  - {name: lib, version: 5, build: {string: "of_{{ PKG_NAME }}"}}' >part.yaml
	recipe "$PACKAGE" 'outputs:' '{% include "part.yaml" %}'
	pkgtool build -q --offline -r .
	[[ -f output/linux-64/lib-5-of_lib.conda ]]
	recipe "$PACKAGE" '{% set data = PKG_NAME and load_file_data(PKG_NAME ~ ".json", from_recipe_dir=True) %}' \
		'outputs:' '  - name: other'
	run -0 pkgtool build --offline -r .
	has "other.json: No such file or directory: an output keeps the top level's PKG_NAME"
}

@test "a variant gets neither the number nor the lines of the one before it" {
	printf 'k:\n- x\n- y\n- z\n' >conda_build_config.yaml
	recipe "$PACKAGE" 'build:' '  number: {{ PKG_BUILDNUM }}  # [k != "y"]' '  number: 5  # [k == "y"]' \
		'  string: {{ k }}{{ PKG_BUILDNUM }}'
	same "$(shown .build.string)" "x0 y5 z0"
	recipe "$PACKAGE" 'build:' '  number: {{ "?xyz".find(k) }}' '  script_env:' '    - N={{ PKG_BUILDNUM }}' \
		'  string: {{ k }}{{ environ.get("N") }}'
	same "$(shown .build.string)" "x1 y2 z3"
	local number='  number: {{ "many" if k == "y" else 1 }}'
	refused "meta.yaml:4:11: " "$PACKAGE" 'build:' "$number"'  # [k != "y"]' "$number"'  # [k == "y"]'
}

@test "RECIPE_DIR leads to sources and data, and what only a run knows is refused elsewhere" {
	mkdir src
	echo 'version = 1.5' >src/version.txt
	recipe "{% set early = load_file_regex(RECIPE_DIR ~ '/src/version.txt', '(?P<major>\d)\.(\d)') %}" \
		"{% set late = load_file_regex(SRC_DIR ~ '/version.txt', 'version') %}" 'package:' '  name: a' \
		"  version: {{ early.group(2, 'major') | join('.') }}.{{ early.groupdict().major }}.{{ late.string | length }}" \
		'source:' '  path: {{ RECIPE_DIR }}/src' 'build:' '  number: {{ CPU_COUNT | int - 1 }}' \
		'extra:' '  note: in {{ PREFIX }}'
	same "$(CPU_COUNT=8 shown '.package.version, .source[0].path, .build.string, .extra.note')" \
		'5.1.1.14 ./src 7 in $PREFIX'
	refused "meta.yaml:3:9: '\$SRC_DIR/x' has a value only when a script runs" "$PACKAGE" 'source:' '  path: {{ SRC_DIR }}/x'
	refused "meta.yaml:3:11: '\$R' has a value only" "$PACKAGE" 'build:' '  string: {{ R }}'
	refused "not 'b'" "$PACKAGE" 'build:' '  number: {{ pin_subpackage("b") }}'
}

@test "requirements may come from a data file, with pip's extras" {
	recipe "$PACKAGE" 'requirements:' '  run:' "{% for spec in load_file_data('needs.json', from_recipe_dir=True) %}" \
		'    - {{ spec }} # ()' '{% endfor %}'
	echo '["a[b,c]>=1", "d[version=2]"]' >needs.json
	same "$(shown '.requirements.run[]')" 'a>=1 d[version=2]'
	echo '[' >needs.json
	run -2 pkgtool build --render-only -r .
	has "damaged JSON"
}

@test "a template has the time now, and at a number of seconds" {
	recipe 'package:' '  name: a' \
		"  version: {{ time.gmtime(86400).tm_mday }}.{{ datetime.date.today().isoformat() | length }}" 'build:' \
		"  string: {{ datetime.datetime.fromtimestamp(3600, datetime.timezone.utc).strftime('%Y_%H') }}"
	same "$(TZ=XYZ-9 shown '.package.version, .build.string')" "2.10 1970_01"
}

@test "a number that falls back on PKG_BUILDNUM does not take another variant's" {
	recipe "$PACKAGE" 'build:' '  number: {% if k == "y" %}5{% else %}{{ PKG_BUILDNUM }}{% endif %}'
	same "$(shown '.build.number | tostring' --variant k=x,y,z)" "0 5 0"
}
