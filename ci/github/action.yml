name: archrig
description: Run a project's tests on one emulated target, and say why they hang. Needs a Debian container.

inputs:
  target:
    description: The target, such as ppc64.
    required: true
  arguments:
    description: More for `archrig run`, split at white space, such as `tests/ --retries 1`.
    default: ''
  name:
    description: Of the uploaded results, before the target. Each job of a workflow needs its own.
    default: archrig

runs:
  using: composite
  steps:
    - id: key
      shell: bash
      env:
        TARGET: ${{ inputs.target }}
      run: |
        key=$("$GITHUB_ACTION_PATH/../gate.sh" key "$TARGET")
        echo "key=$key" >>"$GITHUB_OUTPUT"

    # Restored and saved apart, since actions/cache alone saves nothing when the tests fail.
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: .archrig/images-${{ inputs.target }}.tar
        key: ${{ steps.key.outputs.key }}
        restore-keys: archrig-images-${{ inputs.target }}- # an older kernel may still fit

    - shell: bash
      env:
        TARGET: ${{ inputs.target }}
      run: |
        "$GITHUB_ACTION_PATH/../gate.sh" prepare "$TARGET" ".archrig/images-$TARGET.tar"

    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: .archrig/images-${{ inputs.target }}.tar
        key: ${{ steps.key.outputs.key }}

    - shell: bash
      env:
        TARGET: ${{ inputs.target }}
        ARGUMENTS: ${{ inputs.arguments }}
        NAME: ${{ inputs.name }}
      run: |
        read -rd '' -a words <<<"$ARGUMENTS" || true
        "$GITHUB_ACTION_PATH/../gate.sh" run "$TARGET" "results/$NAME-$TARGET" "${words[@]}"

    - if: always()
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.name }}-${{ inputs.target }}
        path: results/${{ inputs.name }}-${{ inputs.target }}
