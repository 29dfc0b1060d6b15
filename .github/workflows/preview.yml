name: Preview

on: pull_request

permissions:
  contents: read

jobs:
  preview:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      # With no command, this only installs the Pulumi CLI.
      - uses: pulumi/actions@v6
      - run: npm ci
      - name: Write the plan to the job's summary
        run: npx boardwise plan --format markdown >> "$GITHUB_STEP_SUMMARY"
      - name: Preview with the policy pack
        if: ${{ !cancelled() }}
        run: npm run preview
