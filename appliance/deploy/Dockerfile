# From the checkout's top folder: docker build -f appliance/deploy/Dockerfile -t brooklet .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -pgo=cmd/brooklet/release.pgo -trimpath -o /out/brooklet ./cmd/brooklet && mkdir /out/empty

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/brooklet /usr/local/bin/brooklet
COPY --from=build --chown=65532:65532 /out/empty /data
COPY --from=build --chown=65532:65532 /out/empty /tmp
USER 65532:65532
# A container's loopback is out of reach, so the ports are open, and serve asks for a login or BROOKLET_NO_AUTH=true.
# The registry's address is in Confluent's variable, so that either kind of variable can replace it.
ENV XDG_DATA_HOME=/data \
    BROOKLET_KAFKA_ADDR=0.0.0.0:9092 \
    BROOKLET_KSQL_ADDR=0.0.0.0:8088 \
    BROOKLET_CONSOLE_ADDR=0.0.0.0:8000 \
    SCHEMA_REGISTRY_LISTENERS=http://0.0.0.0:8081
VOLUME /data
EXPOSE 9092 8081 8088 8000
ENTRYPOINT ["/usr/local/bin/brooklet"]
CMD ["serve"]
