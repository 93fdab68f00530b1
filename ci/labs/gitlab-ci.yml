# Include this from .gitlab-ci.yml. Set the project's variable LINESMAN_BUNDLE_URL to where you keep
# the file that `make bundle` made. Any image with curl and tar will do.
# A container runner must allow perf_event_open (CAP_PERFMON), or the job fails with status 3.
linesman:
  image: buildpack-deps:bookworm-curl
  timeout: 30m
  variables:
    CHECK_ARGS: --require perf-events # add, say, --require hitm --known known.yaml
  script:
    - mkdir -p linesman && curl -fsSL "$LINESMAN_BUNDLE_URL" | tar -xz -C linesman --strip-components 1
    # GitLab never fails a job from its JUnit report; this exit status does.
    - linesman/bin/linesman check --out results/latest $CHECK_ARGS
  artifacts:
    when: always
    paths:
      - results/latest
    reports:
      junit: results/latest/junit.xml
