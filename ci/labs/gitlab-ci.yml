# Include this from .gitlab-ci.yml. It expects linesman's source at the top of the checkout.
# A container runner must allow perf_event_open (CAP_PERFMON), or the job fails with status 3.
linesman:
  image: debian:12
  timeout: 30m
  variables:
    CHECK_ARGS: --require perf-events # add, say, --require hitm --known known.yaml
  script:
    - ci/install-deps build
    - make "-j$(nproc)"
    # GitLab never fails a job from its JUnit report; this exit status does. Through make, every
    # status but 0 would become 2.
    - build/linesman check --out results/latest $CHECK_ARGS
  artifacts:
    when: always
    paths:
      - results/latest
    reports:
      junit: results/latest/junit.xml
