# A short campaign on each pull request, and a long one each night. See docs/fuzzing.md.
name: Fuzz

on:
  pull_request:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: fuzz-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  fuzz:
    runs-on: ubuntu-latest
    # tools/dev installs Debian 12's packages.
    container: debian:12
    timeout-minutes: 120
    env:
      CAMPAIGN_SECONDS: ${{ github.event_name == 'pull_request' && 300 || 2700 }}
    steps:
      - name: Install what the actions need
        run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends ca-certificates git zstd

      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      # A cache entry cannot change, so each run has a key of its own and starts from the newest.
      - name: Restore the corpus
        id: corpus
        uses: actions/cache/restore@v4
        with:
          path: build/fuzzing/corpus
          key: fuzz-corpus-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: fuzz-corpus-

      - name: Fuzz
        run: tools/dev fuzz --seconds "$CAMPAIGN_SECONDS"

      # A finding in one target does not lose what the others added.
      - name: Save the corpus
        if: ${{ !cancelled() && github.event_name != 'pull_request' && hashFiles('build/fuzzing/summary.txt') != '' }}
        uses: actions/cache/save@v4
        with:
          path: build/fuzzing/corpus
          key: ${{ steps.corpus.outputs.cache-primary-key }}

      - name: Keep the reports and findings
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: fuzz-reports-${{ github.run_attempt }}
          path: |
            build/fuzzing/summary.txt
            build/fuzzing/junit.xml
            build/fuzzing/findings
