# Gives each contract file in a folder a job of its own. See docs/ci.md.
name: Pursue contracts

on:
  workflow_call:
    inputs:
      jeden-repository:
        description: Where jeden's source is, as OWNER/NAME
        type: string
        required: true
      jeden-ref:
        description: The tag or commit of jeden to use
        type: string
        required: true
      folder:
        description: The folder of contract files
        type: string
        default: pursuits
      flags:
        description: Grants, limits and proof flags for each pursuit
        type: string
        default: --allow-write --allow-command --timeout 1h
      setup:
        description: A shell script that installs what the project's checks need
        type: string
        default: ""
      base-url:
        description: An OpenAI-compatible endpoint
        type: string
        required: true
      model:
        type: string
        required: true
      max-parallel:
        type: number
        default: 8
    secrets:
      api-key:
        required: false
      jeden-token:
        description: A token that can read jeden's repository, if that is private
        required: false
      signing-key:
        description: The OpenSSH private key that signs the receipts; without it each job makes its own
        required: false

permissions:
  contents: read

jobs:
  list:
    runs-on: ubuntu-latest
    outputs:
      contracts: ${{ steps.list.outputs.contracts }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - id: list
        env:
          FOLDER: ${{ inputs.folder }}
        run: |
          contracts=$(git ls-files -z -- "$FOLDER" | jq -Rsc 'split("\u0000") | map(select(test("[.](ya?ml|json)$")))')
          count=$(jq length <<<"$contracts")
          if ((count < 1 || count > 256)); then
            echo "::error::$FOLDER holds $count contract files; a matrix takes 1 to 256"
            exit 1
          fi
          echo "contracts=$contracts" >>"$GITHUB_OUTPUT"

  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          repository: ${{ inputs.jeden-repository }}
          ref: ${{ inputs.jeden-ref }}
          token: ${{ secrets.jeden-token || github.token }}
          persist-credentials: false
      - id: source
        run: echo "revision=$(git rev-parse HEAD)" >>"$GITHUB_OUTPUT"
      - id: cache
        uses: actions/cache@v5
        with:
          path: ${{ runner.temp }}/jeden/bin
          key: jeden-binary-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.revision }}
      - if: steps.cache.outputs.cache-hit != 'true'
        run: cargo install --locked --path runner/cli --root "$RUNNER_TEMP/jeden"
      - uses: actions/upload-artifact@v6
        with:
          name: jeden-binary
          path: ${{ runner.temp }}/jeden/bin
          overwrite: true

  pursue:
    needs: [list, build]
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      max-parallel: ${{ inputs.max-parallel }}
      matrix:
        contract: ${{ fromJSON(needs.list.outputs.contracts) }}
    steps:
      - uses: actions/checkout@v6
        with:
          path: project
          persist-credentials: false
      - uses: actions/checkout@v6
        with:
          repository: ${{ inputs.jeden-repository }}
          ref: ${{ inputs.jeden-ref }}
          token: ${{ secrets.jeden-token || github.token }}
          path: jeden
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          name: jeden-binary
          path: ${{ runner.temp }}/bin
      - name: Install jeden and its key
        env:
          KEY: ${{ secrets.signing-key }}
        run: |
          chmod +x "$RUNNER_TEMP/bin/jeden"
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
          if [[ -n $KEY ]]; then
            (umask 077 && mkdir -p ~/.jeden && printf '%s\n' "$KEY" >~/.jeden/signing_key)
          fi
      - name: Set the project up
        working-directory: project
        env:
          SETUP: ${{ inputs.setup }}
        run: bash -eo pipefail -c "$SETUP"
      - uses: ./jeden
        with:
          contract: ${{ matrix.contract }}
          flags: ${{ inputs.flags }}
          working-directory: project
        env:
          OPENAI_BASE_URL: ${{ inputs.base-url }}
          OPENAI_API_KEY: ${{ secrets.api-key }}
          JEDEN_MODEL: ${{ inputs.model }}
