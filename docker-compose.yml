# The example shop on one machine: docker compose up --build
#   Remit        http://127.0.0.1:8000  (a token: docker compose exec server remit token create me --role admin)
#   Temporal UI  http://127.0.0.1:8080
# REMIT_MODEL and its provider's key or address come from your shell or from .env.
# Temporal has no login here and the database password has a default, so every port is published on loopback only.
name: remit

x-password: &password ${POSTGRES_PASSWORD:-remit}

x-settings: &settings
  TEMPORAL_ADDRESS: temporal:7233
  DATABASE_URL: postgresql://remit:${POSTGRES_PASSWORD:-remit}@postgres:5432/remit

x-remit: &remit
  build: .
  init: true
  environment: *settings

x-patience: &patience
  interval: 3s
  timeout: 5s
  retries: 40

x-ready: &ready
  migrate:
    condition: service_completed_successfully
  temporal-namespace:
    condition: service_completed_successfully

services:
  postgres:
    image: postgres:17
    command: [postgres, -c, max_connections=300]
    restart: unless-stopped
    environment:
      POSTGRES_USER: remit
      POSTGRES_PASSWORD: *password
    ports: ["127.0.0.1:${POSTGRES_PORT:-5432}:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *patience
      # Over TCP: during its first start the image runs a temporary server that answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=remit]

  temporal-schema:
    image: temporalio/admin-tools:1.30.1
    environment:
      SQL_PASSWORD: *password
    entrypoint: [/bin/sh, -ec]
    command:
      - |
        prepare() {
          tool="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u remit --db $$1"
          $$tool create
          $$tool setup-schema -v 0.0
          $$tool update-schema -d "/etc/temporal/schema/postgresql/v12/$$2/versioned"
        }
        prepare temporal temporal
        prepare temporal_visibility visibility
    depends_on:
      postgres:
        condition: service_healthy

  temporal:
    image: temporalio/server:1.30.1
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: remit
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      TEMPORAL_VERSION_CHECK_DISABLED: "1"
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/config/dynamicconfig/remit.yaml
    configs:
      - source: temporal
        target: /etc/temporal/config/dynamicconfig/remit.yaml
    ports: ["127.0.0.1:7233:7233"]
    healthcheck:
      <<: *patience
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
    depends_on:
      temporal-schema:
        condition: service_completed_successfully

  temporal-namespace:
    image: temporalio/admin-tools:1.30.1
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    entrypoint: [/bin/sh, -ec]
    # Temporal's port opens before it serves, and a new namespace takes a moment to appear.
    command:
      - |
        for attempt in $$(seq 60); do
          temporal workflow list --namespace default --limit 1 >/dev/null && exit 0
          temporal operator namespace create --namespace default --retention 168h || true
          sleep 2
        done
        exit 1
    depends_on:
      temporal:
        condition: service_healthy

  temporal-ui:
    image: temporalio/ui:2.51.0
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NOTIFY_ON_NEW_VERSION: "false"
    ports: ["127.0.0.1:8080:8080"]
    depends_on:
      temporal:
        condition: service_healthy

  migrate:
    <<: *remit
    command: [remit, migrate]
    depends_on:
      postgres:
        condition: service_healthy

  gateway:
    <<: *remit
    command: [python, -m, remit.examples.shop.gateway, --host, 0.0.0.0, --port, "8010"]
    restart: unless-stopped
    environment: {}
    ports: ["127.0.0.1:8010:8010"]
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8010)).close()"]

  worker:
    <<: *remit
    command: [python, worker.py]
    restart: unless-stopped
    # Time for a send that has begun to record its outcome.
    stop_grace_period: 1m
    environment:
      <<: *settings
      SHOP_GATEWAY_URL: http://gateway:8010
      ANTHROPIC_API_KEY:
      ANTHROPIC_BASE_URL:
      OPENAI_API_KEY:
      OPENAI_BASE_URL:
      REMIT_MODEL:
      REMIT_MODEL_API:
    depends_on:
      <<: *ready
      gateway:
        condition: service_healthy

  server:
    <<: *remit
    command: [remit, serve, --host, 0.0.0.0, --port, "8000", --temporal-ui, "http://127.0.0.1:8080"]
    restart: unless-stopped
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/healthz')"]
    depends_on: *ready

configs:
  temporal:
    content: |
      history.transferProcessorMaxPollRPS: [{value: 10000}]
      system.enableActivityEagerExecution: [{value: true}]
      frontend.enableServerVersionCheck: [{value: false}]

volumes:
  postgres:
