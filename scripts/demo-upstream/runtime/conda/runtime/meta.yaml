package:
  name: demo
  version: {{ environ.get('GIT_DESCRIBE_TAG', 'v0').lstrip('v') }}{{ GIT_DESCRIBE_NUMBER }}

source:
  git_url: ../../

build:
  include_recipe: false
  string: {{ GIT_DESCRIBE_HASH }}_{{ PKG_BUILDNUM }}

requirements:
  run:
    - __glibc >=2.34

test:
  commands:
    - demo run.log
