# shellcheck shell=bash
# meta.yaml recipes, beside conda-build. $BENCH_RECIPE, an absolute path, names another to render.

mkdir matrix
# key NAME VALUE...
key() {
	printf '%s:\n' "$1"
	printf '  - %s\n' "${@:2}"
}

{
	key python 3.11 3.12 3.13 3.14
	key mode release debug profile checked
	key transport tcp rdma
	key device cpu gpu
	key precision single double
	key c_stdlib sysroot
	key c_stdlib_version 2.28
	key cuda_compiler cuda-nvcc
	key zlib 1.3
} >matrix/conda_build_config.yaml
cat >matrix/meta.yaml <<'EOF'
{% set name = "Solver" %}
{% set version = environ.get("SOLVER_VERSION", "v2.4.1").lstrip("v") %}
{% set major_minor = ".".join(version.split(".")[:2]) %}
{% set on_gpu = device == "gpu" %}
{% set tags = [device, transport, precision] + ([] if mode == "release" else [mode]) %}
package:
  name: {{ name|lower }}
  version: {{ version }}
source:
  path: .
build:
  number: 3
  skip: true  # [win or py<311]
  string: py{{ CONDA_PY }}_{{ tags|join("_") }}_h{{ PKG_HASH }}_{{ PKG_BUILDNUM }}
  script_env:
    - SOLVER_MODE={{ mode }}
    - SOLVER_PRECISION={{ precision }}
  run_exports:
    - {{ pin_subpackage(name|lower, max_pin="x.x") }}
{% if not on_gpu %}
  track_features:
    - solver_cpu
{% endif %}
requirements:
  build:
    - {{ compiler("c") }}
    - {{ compiler("cxx") }}
    - {{ stdlib("c") }}
{% if on_gpu %}
    - {{ compiler("cuda") }}
{% endif %}
{% for tool in ["cmake >=3.26", "ninja", "pkg-config"] %}
    - {{ tool }}
{% endfor %}
  host:
    - python
    - pip
    - zlib
    - libgomp      # [linux]
    - llvm-openmp  # [osx]
    - rdma-core    # [transport == "rdma"]
  run:
    - python
    - numpy >=1.26
    - solver-data {{ major_minor }}.*
{% if on_gpu %}
    - __cuda
{% endif %}
test:
  imports:
    - solver
about:
  license: MIT
  summary: {{ name }} {{ major_minor }}
EOF

# `conda render` would also solve each variant's environments, which pkgtool does only in a build.
cat >render.py <<'EOF'
import sys

from conda_build import api

for output, _, _ in api.render(sys.argv[1], finalize=False, bypass_env_check=True, verbose=False, croot=sys.argv[2]):
    print("package", output.dist())
EOF
recipe=$(printf %q "${BENCH_RECIPE:-matrix}")
ours=$(seconds 10 "pkgtool build --render-only --offline -r $recipe >ours.json")
theirs=$(seconds 3 "CONDA_OFFLINE=true '$PKGTOOL_TEST_TOOLS/bin/python' render.py $recipe '$PWD/croot' >theirs.txt")
jq -r '.[].recipe | "package \(.package.name)-\(.package.version)-\(.build.string)"' ours.json | sort >ours.txt
grep '^package ' theirs.txt | sort | cmp - ours.txt || die "the two tools render different packages"
compare_times "render $(wc -l <ours.txt) variants" "$ours" "$theirs" "100×"

# The compile is aside in that it is of two tiny files, with the system's compiler.
cp -r "$REPO/tests/fixtures/split-library" split
export CONDA_PKGS_DIRS=$PWD/pkgs CONDA_OFFLINE=true
ours='pkgtool build -r split --output-dir ours --offline'
theirs="conda-build split --croot '$PWD/croot' --output-folder '$PWD/theirs' --no-anaconda-upload \
	--override-channels -c '$PWD/theirs'"
fresh="rm -rf ours theirs croot pkgs '$PKGTOOL_CACHE' '$PKGTOOL_BUILD_ROOT'; mkdir theirs"
compare_times "build and test a library that is split three ways" \
	"$(seconds 10 "$ours" "$fresh")" "$(seconds 3 "$theirs" "$fresh")" "10×"
