# shellcheck shell=bash
# Installs what the scripts need, and says so first.

REPO=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# Debian packages for building and running pkgtool.
BUILD_PACKAGES=(gcc libc6-dev make pkg-config git patchelf ca-certificates libarchive-dev
	libcurl4-openssl-dev libgit2-dev libglib2.0-dev libjansson-dev libmsgpack-dev libssl-dev
	libyaml-dev libzstd-dev zlib1g-dev)

# conda-forge packages that tests and benchmarks run: clients, peers and servers.
CONDA_TOOLS=(rattler-build conda conda-build pixi conda-index conda-package-handling
	anaconda-client minio-server sccache actionlint git)

TEST_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/pkgtool-test

say() {
	printf '%s\n' "$*" >&2
}

die() {
	say "error: $*"
	exit 1
}

# install_debian PACKAGE...: install those that are missing.
install_debian() {
	local package missing=() sudo=()
	if ! command -v dpkg-query >/dev/null; then
		say "This is not Debian; assuming that the equivalents of these are installed: $*"
		return
	fi
	for package; do
		[[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
			missing+=("$package")
	done
	((${#missing[@]})) || return 0
	if ((EUID != 0)); then
		command -v sudo >/dev/null || die "sudo is missing; as root, run: apt-get install ${missing[*]}"
		sudo=(sudo)
	fi
	say "Installing with ${sudo[*]:+sudo }apt-get: ${missing[*]}"
	"${sudo[@]}" apt-get -qq update
	"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o Dpkg::Use-Pty=0 install \
		--no-install-recommends "${missing[@]}" >/dev/null
}

# install_conda FOLDER PACKAGE...: make that environment, unless it was made from the same list.
install_conda() {
	local stamp=$1/installed
	[[ -f $stamp && $(<"$stamp") == "${*:2}" ]] && return
	say "Installing from conda-forge into $1: ${*:2}"
	micromamba create -y -q -p "$1" --override-channels -c conda-forge "${@:2}" >&2 ||
		die "micromamba could not install them"
	echo "${*:2}" >"$stamp"
}

# Installs CONDA_TOOLS once, into $PKGTOOL_TEST_TOOLS. Fails if there is no micromamba.
install_conda_tools() {
	export CONDA_PKGS_DIRS=${CONDA_PKGS_DIRS:-$TEST_CACHE/pkgs}
	export PKGTOOL_TEST_TOOLS=${PKGTOOL_TEST_TOOLS:-$TEST_CACHE/tools}
	command -v micromamba >/dev/null || return 1
	install_conda "$PKGTOOL_TEST_TOOLS" "${CONDA_TOOLS[@]}"
}

# Builds build/pkgtool and puts it first on PATH.
build_pkgtool() {
	install_debian "${BUILD_PACKAGES[@]}"
	make -q -s -C "$REPO" || say "Building pkgtool"
	make -s -C "$REPO" -j"$(nproc)"
	PATH=$REPO/build:$PATH
}
