# Add the coding tools that your agents use in an image of your own, FROM this one.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl git openssh-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home bulldog \
    && install --directory --owner bulldog --mode 700 /data
COPY --from=build /source/target/release/bulldog /usr/local/bin/bulldog
USER bulldog
ENV BULLDOG_HOME=/data BULLDOG_LISTEN=0.0.0.0:3100
VOLUME /data
EXPOSE 3100
HEALTHCHECK CMD ["curl", "--fail", "--silent", "http://127.0.0.1:3100/readyz"]
ENTRYPOINT ["tini", "--", "bulldog"]
CMD ["serve"]
