name: jeden
description: Pursues a contract file until it is verified. A re-run of the job goes on where the last attempt stopped.

inputs:
  contract:
    description: The contract file, from the working directory
    required: true
  flags:
    description: Grants, limits and proof flags of `jeden pursue`, split at spaces
    default: --allow-write --allow-command --timeout 1h
  working-directory:
    description: The git checkout to work in
    default: .

outputs:
  status:
    description: complete, failed, blocked, paused, cancelled or interrupted
    value: ${{ steps.pursue.outputs.status }}
  results:
    description: The folder with junit.xml, summary.md, changes.patch and the receipt
    value: ${{ steps.prepare.outputs.state }}/results

runs:
  using: composite
  steps:
    - id: prepare
      shell: bash
      env:
        CONTRACT: ${{ inputs.contract }}
        IDENTITY: ${{ github.job }} ${{ toJSON(matrix) }} ${{ inputs.working-directory }} ${{ inputs.contract }}
      run: |
        name=jeden-$(printf %s "${CONTRACT##*/}" | tr -c 'A-Za-z0-9._-' _)-$(git hash-object --stdin <<<"$IDENTITY" | cut -c 1-8)
        echo "name=$name" >>"$GITHUB_OUTPUT"
        echo "state=$RUNNER_TEMP/$name" >>"$GITHUB_OUTPUT"
        if ! command -v jeden >/dev/null; then
          cargo install --locked --path "$GITHUB_ACTION_PATH/runner/cli" --root "$RUNNER_TEMP/jeden" --target-dir "$RUNNER_TEMP/jeden/build"
          echo "$RUNNER_TEMP/jeden/bin" >>"$GITHUB_PATH"
        fi

    - uses: actions/cache/restore@v4
      with:
        path: ${{ steps.prepare.outputs.state }}
        key: ${{ steps.prepare.outputs.name }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.prepare.outputs.name }}-${{ github.run_id }}-

    - id: pursue
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        CONTRACT: ${{ inputs.contract }}
        FLAGS: ${{ inputs.flags }}
        STATE: ${{ steps.prepare.outputs.state }}
      run: |
        read -r -d '' -a flags <<<"$FLAGS" || true
        exec "$GITHUB_ACTION_PATH/scripts/ci-pursue" "$CONTRACT" "$STATE" "${flags[@]}"

    - if: always() && steps.pursue.outcome != 'skipped'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.prepare.outputs.state }}
        key: ${{ steps.prepare.outputs.name }}-${{ github.run_id }}-${{ github.run_attempt }}

    - if: always() && steps.pursue.outcome != 'skipped'
      uses: actions/upload-artifact@v4
      with:
        name: ${{ steps.prepare.outputs.name }}-${{ github.run_attempt }}
        path: ${{ steps.prepare.outputs.state }}/results
