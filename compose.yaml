# Two nodes on one PostgreSQL, behind HAProxy. See docs/deployment.md.
x-node: &node
  build: .
  environment:
    BACKNINE_STORE: postgres://backnine@postgres/backnine
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    BACKNINE_DRAIN: 4s
    # The nodes publish no port, so only the balancer calls from these networks.
    BACKNINE_TRUSTED_PROXY: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
    BACKNINE_LOG_JSON: "true"
  depends_on:
    postgres:
      condition: service_healthy
  stop_grace_period: 15s
  restart: unless-stopped

services:
  node1: *node
  node2: *node

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: backnine
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the image's first set-up listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, backnine]
      interval: 2s
      retries: 30
    restart: unless-stopped

  balancer:
    image: haproxy:2.8
    volumes:
      - ./deploy/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    ports:
      - 127.0.0.1:50051:50051
    depends_on: [node1, node2]
    restart: unless-stopped

volumes:
  database:
