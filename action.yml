name: jeden
description: Gates a pull request with `jeden prove`, or pursues a contract file until it is verified.

inputs:
  mode:
    description: prove judges the checkout against its base, with no model and no secret; pursue works on a contract
    default: pursue
  working-directory:
    description: The git checkout to work in
    default: .

  contract:
    description: To pursue, the contract file, from the working directory
    default: ""
  flags:
    description: To pursue, the grants, limits and proof flags of `jeden pursue`, split at spaces
    default: --allow-write --allow-command --timeout 1h

  base:
    description: To prove, the branch or commit to compare with; by default the pull request's target
    default: ""
  checks:
    description: To prove, the commands that must pass, one a line; by default the base's own test command
    default: ""
  approve:
    description: To prove, true if a person has approved the changed expectations of this very commit
    default: "false"
  prove-flags:
    description: To prove, further flags of `jeden prove`, split at spaces
    default: --require-sandbox

outputs:
  status:
    description: complete, failed, blocked, paused, cancelled or interrupted
    value: ${{ steps.pursue.outputs.status || steps.prove.outputs.status }}
  grade:
    description: checked, tested or untested, for a change that is proved
    value: ${{ steps.prove.outputs.grade }}
  results:
    description: The folder with junit.xml, summary.md, the receipt, and changes.patch or jeden.sarif
    value: ${{ steps.prepare.outputs.state }}/results

runs:
  using: composite
  steps:
    - id: prepare
      shell: bash
      env:
        MODE: ${{ inputs.mode }}
        CONTRACT: ${{ inputs.contract }}
        IDENTITY: ${{ github.job }} ${{ toJSON(matrix) }} ${{ inputs.working-directory }} ${{ inputs.contract }}
      run: |
        case $MODE:$CONTRACT in
          prove:) subject=prove ;;
          pursue:?*) subject=${CONTRACT##*/} ;;
          *) echo "::error::give either a contract, or mode: prove" && exit 2 ;;
        esac
        name=jeden-$(printf %s "$subject" | tr -c 'A-Za-z0-9._-' _)-$(git hash-object --stdin <<<"$IDENTITY" | cut -c 1-8)
        echo "name=$name" >>"$GITHUB_OUTPUT"
        echo "state=$RUNNER_TEMP/$name" >>"$GITHUB_OUTPUT"
        if ! command -v jeden >/dev/null; then
          cargo install --locked --path "$GITHUB_ACTION_PATH/runner/cli" --root "$RUNNER_TEMP/jeden" --target-dir "$RUNNER_TEMP/jeden/build"
          echo "$RUNNER_TEMP/jeden/bin" >>"$GITHUB_PATH"
        fi

    - id: prove
      if: inputs.mode == 'prove'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base || github.event.merge_group.base_sha }}
        CHECKS: ${{ inputs.checks }}
        APPROVE: ${{ inputs.approve }}
        FLAGS: ${{ inputs.prove-flags }}
        STATE: ${{ steps.prepare.outputs.state }}
      run: |
        read -r -d '' -a flags <<<"$FLAGS" || true
        [[ -z $BASE ]] || flags+=("--base=$BASE")
        [[ $APPROVE != true ]] || flags+=(--approve)
        while read -r check; do
          [[ -z $check ]] || flags+=("--check=$check")
        done <<<"$CHECKS"
        exec "$GITHUB_ACTION_PATH/scripts/ci-prove" "$STATE/results" "${flags[@]}"

    - id: restore
      if: inputs.mode == 'pursue'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.prepare.outputs.state }}
        key: ${{ steps.prepare.outputs.name }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.prepare.outputs.name }}-${{ github.run_id }}-

    - id: pursue
      if: inputs.mode == 'pursue'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        CONTRACT: ${{ inputs.contract }}
        FLAGS: ${{ inputs.flags }}
        STATE: ${{ steps.prepare.outputs.state }}
        ATTEMPT: ${{ github.run_attempt }}
        RESTORED: ${{ steps.restore.outputs.cache-matched-key }}
      run: |
        if ((ATTEMPT > 1)) && [[ -z $RESTORED ]]; then
          echo "::warning::No earlier attempt's session is in the cache, so this one starts afresh. It was not saved, or was evicted."
        fi
        read -r -d '' -a flags <<<"$FLAGS" || true
        exec "$GITHUB_ACTION_PATH/scripts/ci-pursue" "$CONTRACT" "$STATE" "${flags[@]}"

    - if: always() && steps.pursue.outcome != 'skipped'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.prepare.outputs.state }}
        key: ${{ steps.prepare.outputs.name }}-${{ github.run_id }}-${{ github.run_attempt }}

    - if: always() && (steps.pursue.outcome != 'skipped' || steps.prove.outcome != 'skipped')
      uses: actions/upload-artifact@v6
      with:
        name: ${{ steps.prepare.outputs.name }}-${{ github.run_attempt }}
        path: ${{ steps.prepare.outputs.state }}/results
