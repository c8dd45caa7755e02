name: Assay gate
description: Fails a pull request that makes a call dearer, and says which function did it.

inputs:
  build:
    description: The shell command that builds a tree. It finds <assay/case.h> without being told.
    required: false
  program:
    description: The program of cases that the build makes, from the top of the repository.
    required: false
  backend:
    description: The plug-in that the build makes, instead of a program.
    required: false
  settings:
    description: The file of thresholds, budgets and exceptions.
    required: false
  threshold:
    description: The growth that passes, in percent. By default 1.
    required: false
  base:
    description: The git ref to compare with. By default the pull request's target.
    required: false
    default: origin/${{ github.base_ref || github.event.repository.default_branch }}
  arguments:
    description: More arguments of `assay gate`, one to a line.
    required: false

outputs:
  markdown:
    description: The path of the report, which is also in the job's summary.
    value: ${{ steps.gate.outputs.markdown }}

# Inputs reach the scripts through the environment, so a branch's name is never run as code.
runs:
  using: composite
  steps:
    - name: Build Assay
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install"'
    - name: Cache the base's counts
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/assay-cache
        key: assay-gate-${{ github.job }}-${{ github.event.pull_request.base.sha || github.sha }}
    - name: Compare with the base
      id: gate
      shell: bash
      env:
        ASSAY_CACHE: ${{ runner.temp }}/assay-cache
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_BACKEND: ${{ inputs.backend }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_BUILD: ${{ inputs.build }}
        INPUT_PROGRAM: ${{ inputs.program }}
        INPUT_SETTINGS: ${{ inputs.settings }}
        INPUT_THRESHOLD: ${{ inputs.threshold }}
      run: '"$GITHUB_ACTION_PATH/compare"'
