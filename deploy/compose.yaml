# An API node and two workers on PostgreSQL. See docs/operations.md.
#
# Put POSTGRES_PASSWORD and BULLDOG_SECRETS_KEY in a file .env beside this one.
# `openssl rand -hex 32` makes either.
name: bulldog

x-environment: &environment
  BULLDOG_DATABASE_URL: postgres://bulldog:${POSTGRES_PASSWORD:?}@postgres/bulldog
  BULLDOG_SECRETS_KEY: ${BULLDOG_SECRETS_KEY:?}
  BULLDOG_PUBLIC_URL: ${BULLDOG_PUBLIC_URL:-http://127.0.0.1:3100}
  BULLDOG_LOG_FORMAT: json

x-node: &node
  build: ..
  restart: unless-stopped
  environment: *environment
  depends_on:
    postgres:
      condition: service_healthy

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: bulldog
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [postgres:/var/lib/postgresql]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=bulldog]
      interval: 5s

  api:
    <<: *node
    command: [serve, --role=api, --node-name=api, "--node-url=http://api:3100", --backup-every=1d]
    ports: ["127.0.0.1:3100:3100"]
    volumes: [api:/data]

  worker-1:
    <<: *node
    command: [serve, --role=worker, --node-name=worker-1, "--node-url=http://worker-1:3100"]
    volumes: [worker-1:/data]

  worker-2:
    <<: *node
    command: [serve, --role=worker, --node-name=worker-2, "--node-url=http://worker-2:3100"]
    volumes: [worker-2:/data]

volumes:
  postgres:
  api:
  worker-1:
  worker-2:
