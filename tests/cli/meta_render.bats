# pkgtool renders a meta.yaml to the names, versions, build strings and requirements that conda-build does.
# slow

load ../support/common

setup() {
	isolate
	need conda-build
}

conformance() { "$REPO/scripts/conformance" --only meta.yaml "$@"; }

# all_agree FOLDER: no recipe differs, and none is left out because conda-build refuses it.
all_agree() {
	run -0 conformance "$1"
	has "meta.yaml: $(find "$1" -name meta.yaml | wc -l) agree, 0 differ, 0 not rendered"
}

@test "used keys, variants, selectors, build strings, outputs and templates" {
	all_agree "$REPO/tests/fixtures/meta"
}

@test "GIT_ variables describe the commit of the source" {
	git init -q project
	mkdir project/{cloned,copied,tagged}
	cat >project/cloned/meta.yaml <<'EOF'
package:
  name: described
  version: {{ GIT_DESCRIBE_TAG }}
source:
  git_url: ../
build:
  number: {{ GIT_DESCRIBE_NUMBER }}
  string: {{ GIT_BUILD_STR }}_{{ environ.get("GIT_DESCRIBE_HASH", "none") }}_{{ GIT_FULL_HASH[:12] }}
EOF
	sed 's/git_url:/path:/' project/cloned/meta.yaml >project/copied/meta.yaml
	sed '/git_url:/a\  git_rev: "1.0"' project/cloned/meta.yaml >project/tagged/meta.yaml
	git -C project add .
	for version in 1.0 2.0; do
		git -C project commit -q --allow-empty -m "Release $version"
		git -C project tag "$version"
	done
	git -C project commit -q --allow-empty -m "Go on"
	all_agree project
}

@test "the comparison fails on a wrong build string or requirement, and when it compares nothing" {
	mkdir recipe refused
	printf 'package: {name: a, version: 1}\nrequirements: {run: [b]}\n' >recipe/meta.yaml
	echo 'package: {name: a}' >refused/meta.yaml
	for change in '.build.string = "1"' '.requirements.run = ["c"]'; do
		printf '#!/bin/bash\n%q "$@" | jq %q\n' "$PKGTOOL" "map(.recipe$change)" >altered
		chmod +x altered
		PKGTOOL=$PWD/altered run -1 conformance --answers answers recipe
		has "0 agree, 1 differ"
	done
	run -1 conformance refused
	has "0 agree, 0 differ, 1 not rendered"
}
