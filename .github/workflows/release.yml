# Publishes a release for a tag such as v1.2.3. This workflow has never run; the make targets that it calls have.
# docs/development.md says what to set first.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: write
  packages: write

jobs:
  release:
    runs-on: ubuntu-24.04 # It comes with podman, helm and gh.
    timeout-minutes: 90
    env:
      VERSION: ${{ github.ref_name }}
      REGISTRY: ${{ vars.REGISTRY }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          check-latest: true
          cache: false
      - run: make test
      - run: make release
      - name: Push the image and the chart
        env:
          REGISTRY_USER: ${{ vars.REGISTRY_USER || github.actor }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: |
          : "${REGISTRY:?set this variable of the repository, such as registry.example.com/team}"
          host=${REGISTRY%%/*}
          podman login "$host" --username "$REGISTRY_USER" --password-stdin <<<"$REGISTRY_PASSWORD"
          helm registry login "$host" --username "$REGISTRY_USER" --password-stdin <<<"$REGISTRY_PASSWORD"
          make push
      - name: Publish the archives
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release create "$VERSION" dist/*.tar.gz dist/SHA256SUMS --verify-tag --title "$VERSION" \
            --prerelease=${{ contains(github.ref_name, '-') }} \
            --notes "The image is $REGISTRY/llmload, and the chart oci://$REGISTRY/charts/llmload. See CHANGELOG.md."
