# A LAVA test definition for any root file system with bash, wget and tar.
metadata:
  format: Lava-Test Test Definition 1.0
  name: linesman
  description: Checks that performance monitoring on the board's CPU and kernel tells the truth.
  scope: [functional]

params:
  BUNDLE_URL: "" # where you keep the file that `make bundle` made
  CHECK_ARGS: --require perf-events # add, say, --require hitm

run:
  steps:
    - mkdir -p linesman && wget -qO- "$BUNDLE_URL" | tar -xz -C linesman --strip-components 1
    - linesman/share/linesman/ci/labs/lava-run $CHECK_ARGS
