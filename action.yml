name: cvc
description: Check changes to data contracts, or validate data against one, with annotations and a job summary.
branding:
  icon: check-square
  color: green

inputs:
  base:
    description: The git ref to compare with. By default, the branch that the change is for, or the commit before a push to the default branch.
    default: ""
  paths:
    description: The contracts or folders to check. By default, the whole repository.
    default: ""
  contract:
    description: With `data`, run `cvc validate` with this contract, and not `cvc check`.
    default: ""
  data:
    description: The files, folders or globs to validate.
    default: ""
  args:
    description: Further flags, such as `--fail-on major` or `-o cvc.sarif`.
    default: ""
  working-directory:
    description: The folder to run in.
    default: "."

outputs:
  report:
    description: The path of the report in Markdown, for a pull-request comment.
    value: ${{ steps.cvc.outputs.report }}
  exit-code:
    description: 0 if the contracts hold, 1 if they are broken, 2 if cvc could not check.
    value: ${{ steps.cvc.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: build
      name: Identify the build
      shell: bash
      env:
        KIND: ${{ inputs.data == '' && 'contracts' || 'data' }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        source=$(find Cargo.toml Cargo.lock src -type f | LC_ALL=C sort | xargs cat | git hash-object --stdin)
        echo "kind=$KIND" >>"$GITHUB_OUTPUT"
        echo "key=cvc-$KIND-${ImageOS:-$RUNNER_OS}-$RUNNER_ARCH-$source" >>"$GITHUB_OUTPUT"

    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/${{ steps.build.outputs.key }}
        key: ${{ steps.build.outputs.key }}

    - id: install
      name: Install cvc
      shell: bash
      env:
        CVC_BUILD_DIR: ${{ runner.temp }}/${{ steps.build.outputs.key }}
        KIND: ${{ steps.build.outputs.kind }}
      run: |
        cvc=$("$GITHUB_ACTION_PATH/hooks/find-cvc" "$KIND")
        echo "cvc=$cvc" >>"$GITHUB_OUTPUT"

    # Saved before the check, so that a failing pull request does not build again on its next push.
    - if: steps.cache.outputs.cache-hit != 'true' && contains(steps.install.outputs.cvc, steps.build.outputs.key)
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/${{ steps.build.outputs.key }}
        key: ${{ steps.build.outputs.key }}

    - id: cvc
      name: Run cvc
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        CVC_BIN: ${{ steps.install.outputs.cvc }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_CONTRACT: ${{ inputs.contract }}
        INPUT_DATA: ${{ inputs.data }}
        INPUT_ARGS: ${{ inputs.args }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        PUSH_BEFORE: ${{ github.event.before }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
      run: '"$GITHUB_ACTION_PATH/hooks/action"'
