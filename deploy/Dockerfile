# From the repository's root: docker build -f deploy/Dockerfile -t llmload .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN GOOS=$TARGETOS GOARCH=$TARGETARCH deploy/build-release /out/llmload && mkdir -m 1777 /out/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/ /
COPY LICENSE /
USER 65532:65532
# For downloaded datasets and the demo's config. As a volume, it can be written when the root is read-only.
VOLUME /tmp
ENV XDG_CACHE_HOME=/tmp
EXPOSE 9877
ENTRYPOINT ["/llmload"]
CMD ["--config.file=/etc/llmload/llmload.yml"]
