# Copy to .github/workflows/linesman-regressions.yml. Set the repository's variable
# LINESMAN_BUNDLE_URL to where you keep the file that `make bundle` made. The runner needs hyperfine
# and perf, and must always be the same machine: runs of different machines are no history.
name: linesman regressions

on:
  schedule:
    - cron: "0 4 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: linesman-regressions

jobs:
  gate:
    runs-on: [self-hosted, linux]
    timeout-minutes: 60
    env:
      # On the runner's disk, since a cache may be evicted and the gate would start afresh.
      # To accept a regression, raise the number.
      HISTORY: /var/lib/linesman/history-1
      CHECK_ARGS: --require perf-events --repeat 3
      BENCH_ARGS: --filter compute --filter system-calls --filter start-up-warm
    steps:
      - uses: actions/checkout@v4
      - name: Fetch linesman
        shell: bash
        env:
          BUNDLE_URL: ${{ vars.LINESMAN_BUNDLE_URL }}
        run: mkdir -p linesman && curl -fsSL "$BUNDLE_URL" | tar -xz -C linesman --strip-components 1
      - name: Check, time, and compare with earlier runs
        run: >-
          sudo --preserve-env=CHECK_ARGS,BENCH_ARGS
          linesman/share/linesman/ci/labs/regression-gate "$HISTORY" results/latest
      - name: Summarise
        if: ${{ !cancelled() }}
        run: |
          sudo chown -R "$(id -u)" results/latest
          find results/latest -name compare.md -exec cat {} + >>"$GITHUB_STEP_SUMMARY"
      - name: Publish the results
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: linesman-regressions
          path: results/latest
