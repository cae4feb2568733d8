package:
  name: demo-profiler
  version: {{ environ['RUNTIME_VERSION'] }}

source:
  git_url: {{ environ['ENGINE_GIT_URL'] }}
  git_rev: {{ environ.get('ENGINE_GIT_REV', 'main') }}

build:
  include_recipe: false

requirements:
  run:
    - __glibc >=2.34
    - demo =={{ environ['RUNTIME_VERSION'] }}

test:
  commands:
    - demo run.log
    - demo-profiler run.log
