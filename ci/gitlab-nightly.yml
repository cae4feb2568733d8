# A nightly on GitLab CI, as a child pipeline that builds, tests and publishes. Include it from
# .gitlab-ci.yml, copy gitlab-job.yml to ci/, and run it from a pipeline schedule.
#
# Under [nightly] in VERSIONS, set `channel`, and if you need them `platforms`, `runners` and
# `test_runners`, whose labels become the jobs' tags. It also needs these CI/CD variables:
#   PKGTOOL_CHANNEL  a conda channel that has the pkgtool package, for each kind of runner
#   STEP_CACHE       s3://BUCKET/PREFIX, where jobs and nights share finished steps
#   AWS_REGION, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY
include:
  - local: ci/gitlab-job.yml

plan:
  extends: .pkgtool
  stage: build
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - pkgtool plan --format gitlab --remote-cache "$STEP_CACHE" >pipeline.yml
  artifacts:
    paths: [pipeline.yml, output/VERSIONS]

nightly:
  stage: deploy
  needs: [plan]
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  # Two nights at once could pick the same build number; the later publish would be refused.
  resource_group: nightly
  variables:
    PARENT_PIPELINE_ID: $CI_PIPELINE_ID
  trigger:
    strategy: depend
    include:
      - artifact: pipeline.yml
        job: plan
      - local: ci/gitlab-job.yml
