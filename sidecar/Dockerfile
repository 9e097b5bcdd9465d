# Build from the root of the checkout:
#   docker build -f sidecar/Dockerfile -t registry.example.com/truce-sidecar:TAG .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags="-s -w" -o /out/truce ./cmd/truce

# No shell, Git, Helm or Kustomize: truce renders in-process. The base brings
# the CA certificates that chart downloads need.
FROM gcr.io/distroless/static-debian12
COPY --from=build /out/truce /usr/local/bin/truce
COPY sidecar/plugin.yaml /home/argocd/cmp-server/config/plugin.yaml
# Argo CD's own user: the repo server must be able to open the plugin's socket.
USER 999:999
ENTRYPOINT ["/usr/local/bin/truce"]
