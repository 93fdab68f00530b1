# Copy to .github/workflows/linesman.yml. Set the repository's variable LINESMAN_BUNDLE_URL to
# where you keep the file that `make bundle` made.
name: linesman

on:
  push:
  schedule:
    - cron: "0 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check-hw:
    # A hosted runner has no PMU. For hardware checks use your own, with CHECK_ARGS below.
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      CHECK_ARGS: --require perf-events # add, say, --require hitm --known known.yaml
    steps:
      - uses: actions/checkout@v4 # for your own suites and known failures
      - name: Fetch linesman
        shell: bash
        env:
          BUNDLE_URL: ${{ vars.LINESMAN_BUNDLE_URL }}
        run: mkdir -p linesman && curl -fsSL "$BUNDLE_URL" | tar -xz -C linesman --strip-components 1
      # Ubuntu forbids perf events to users, and tracepoints need root anywhere.
      - name: Check this machine
        run: |
          read -ra arguments <<<"$CHECK_ARGS"
          trap 'sudo chown -R "$(id -u)" results' EXIT
          sudo linesman/bin/linesman check --out results/latest "${arguments[@]}"
      - name: Summarise
        if: ${{ !cancelled() }}
        run: sed 's/^/    /' results/latest/results.ktap >>"$GITHUB_STEP_SUMMARY"
      - name: Publish the results
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: linesman-results
          path: results/latest
          if-no-files-found: error
