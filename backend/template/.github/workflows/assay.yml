name: Assay

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  # Where your copy of Assay is, and the commit to use. It is built once for each commit.
  ASSAY_REPOSITORY: OWNER/assay
  ASSAY_COMMIT: COMMIT

jobs:
  conformance:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - id: cache
        uses: actions/cache@v4
        with:
          path: ${{ runner.temp }}/assay/*.deb
          key: assay-ubuntu-24.04-${{ env.ASSAY_COMMIT }}
      - if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/checkout@v4
        with:
          repository: ${{ env.ASSAY_REPOSITORY }}
          ref: ${{ env.ASSAY_COMMIT }}
          path: build-assay
          persist-credentials: false
      - name: Build Assay
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          build-assay/ci/try
          cpack --config build-assay/build/CPackConfig.cmake -G DEB -B "$RUNNER_TEMP/assay"
      - name: Install Assay
        run: |
          sudo apt-get update
          sudo apt-get install --yes "$RUNNER_TEMP"/assay/*.deb

      - name: Build the plug-in
        run: cmake -S . -B build && cmake --build build --target plugin
      - name: Run the suite
        run: >
          assay run --backend build/plugin.so --expect expectations.txt
          --html build/assay.html --junit build/assay.xml
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: assay-report
          path: build/assay.*
