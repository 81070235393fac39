FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin backnine

FROM debian:bookworm-slim
# The certificates are for TLS to PostgreSQL.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /data --create-home backnine
COPY --from=build /source/target/release/backnine /usr/local/bin/
USER 10001
WORKDIR /data
VOLUME /data
ENV BACKNINE_LISTEN=0.0.0.0:50051 BACKNINE_STORE=/data/backnine.db
EXPOSE 50051
ENTRYPOINT ["backnine"]
CMD ["serve"]
