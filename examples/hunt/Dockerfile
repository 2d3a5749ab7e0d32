# From the root of the repository: docker build -f examples/hunt/Dockerfile -t driftsim-hunt .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -o /hunt ./examples/hunt

FROM scratch
COPY --from=build /hunt /hunt
USER 65532:65532
ENTRYPOINT ["/hunt"]
