# tempodag and Temporal on one machine. docs/production.md says what to put in .env.

x-tempodag: &tempodag
  build: .
  # Collects the processes that tasks leave behind.
  init: true
  volumes:
    - store:/store
  # Nothing waits for the deploy: a fault in one DAG file fails it, and must not hold up the others.
  depends_on:
    namespace:
      condition: service_completed_successfully

x-connection: &connection
  TEMPORAL_ADDRESS: temporal:7233
  TEMPORAL_NAMESPACE: ${TEMPORAL_NAMESPACE:-default}
  TEMPODAG_STORE: ${TEMPODAG_STORE:-/store}

# For the services that run your code. They get .env, less the secrets of the other services.
x-with-your-code: &with-your-code
  <<: *tempodag
  env_file:
    - path: .env
      required: false
  environment: &your-environment
    <<: *connection
    POSTGRES_PASSWORD: ''
    TEMPODAG_UI_TOKEN: ''

x-checks: &checks
  interval: 10s
  timeout: 5s
  retries: 5
  start_period: 60s

services:
  deploy:
    <<: *with-your-code
    command: [tempodag, deploy, '${TEMPODAG_DAGS:-examples/daily_demo}']

  worker:
    <<: *with-your-code
    command: [tempodag, worker, '${TEMPODAG_DAGS:-examples/daily_demo}', --metrics-port, '9464']
    environment:
      <<: *your-environment
      TEMPODAG_METRICS_HOST: 0.0.0.0
      TEMPODAG_UI_URL: ${TEMPODAG_UI_URL:-http://localhost:8080}
    deploy:
      replicas: ${TEMPODAG_WORKERS:-2}
    restart: unless-stopped
    # Running tasks get 20 seconds to end, and the rest are handed back.
    stop_grace_period: 30s
    healthcheck:
      <<: *checks
      test: [CMD, node, -e, "fetch('http://127.0.0.1:9464/metrics').then((r) => process.exit(r.ok ? 0 : 1))"]

  ui:
    <<: *tempodag
    command: [tempodag, ui, --host, 0.0.0.0, --port, '8080']
    environment:
      <<: *connection
      TEMPODAG_UI_TOKEN: ${TEMPODAG_UI_TOKEN:?put a long random one in .env}
      TEMPODAG_TEMPORAL_UI_URL: ${TEMPODAG_TEMPORAL_UI_URL:-}
      # Only for a store on S3. Otherwise these are the tasks' own.
      AWS_ACCESS_KEY_ID: ${TEMPODAG_STORE:+${AWS_ACCESS_KEY_ID:-}}
      AWS_SECRET_ACCESS_KEY: ${TEMPODAG_STORE:+${AWS_SECRET_ACCESS_KEY:-}}
      AWS_SESSION_TOKEN: ${TEMPODAG_STORE:+${AWS_SESSION_TOKEN:-}}
      AWS_REGION: ${TEMPODAG_STORE:+${AWS_REGION:-}}
      AWS_ENDPOINT_URL: ${TEMPODAG_STORE:+${AWS_ENDPOINT_URL:-}}
      AWS_ENDPOINT_URL_S3: ${TEMPODAG_STORE:+${AWS_ENDPOINT_URL_S3:-}}
    ports:
      - 127.0.0.1:8080:8080
    restart: unless-stopped
    healthcheck:
      <<: *checks
      test: [CMD, node, -e, "fetch('http://127.0.0.1:8080/api/health').then((r) => process.exit(r.ok ? 0 : 1))"]

  postgres:
    image: postgres:16.13-alpine
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: &postgres-password ${POSTGRES_PASSWORD:?put a long random one in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    restart: unless-stopped
    healthcheck:
      <<: *checks
      # Over TCP, since the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, temporal]

  # Creates Temporal's tables, or upgrades them. Keep its version the same as the server's.
  schema:
    image: temporalio/admin-tools:1.31.0
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: 5432
      SQL_USER: temporal
      SQL_PASSWORD: *postgres-password
    command:
      - sh
      - -ec
      - |
        prepare() {
          temporal-sql-tool --database "$$1" create-database
          temporal-sql-tool --database "$$1" setup-schema --version 0.0
          temporal-sql-tool --database "$$1" update-schema --schema-dir "/etc/temporal/schema/postgresql/v12/$$2/versioned"
        }
        prepare temporal temporal
        prepare temporal_visibility visibility
    depends_on:
      postgres:
        condition: service_healthy

  temporal:
    image: temporalio/server:1.31.0
    environment:
      DB: postgres12
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *postgres-password
      BIND_ON_IP: 0.0.0.0
      # Fixed for good by the first start.
      NUM_HISTORY_SHARDS: 16
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/dynamic-config.yaml
      LOG_LEVEL: warn
    configs:
      - source: dynamic-config
        target: /etc/temporal/dynamic-config.yaml
    ports:
      - 127.0.0.1:7233:7233
    restart: unless-stopped
    healthcheck:
      <<: *checks
      test: [CMD, nc, -z, 127.0.0.1, '7233']
    depends_on:
      schema:
        condition: service_completed_successfully

  # Creates the namespace if it is missing, and ends once it can be used.
  namespace:
    image: temporalio/admin-tools:1.31.0
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NAMESPACE: ${TEMPORAL_NAMESPACE:-default}
      RETENTION: ${TEMPODAG_RETENTION:-90d}
    command:
      - sh
      - -c
      - |
        for attempt in $$(seq 60); do
          temporal schedule list --namespace "$$TEMPORAL_NAMESPACE" > /dev/null && exit 0
          temporal operator namespace create --namespace "$$TEMPORAL_NAMESPACE" --retention "$$RETENTION"
          sleep 1
        done
        exit 1
    depends_on:
      temporal:
        condition: service_healthy

  # It shows every history to any page that reaches it, so it is off unless asked for.
  temporal-ui:
    image: temporalio/ui:2.49.1
    profiles: [temporal-ui]
    environment:
      TEMPORAL_DISABLE_WRITE_ACTIONS: 'true'
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DEFAULT_NAMESPACE: ${TEMPORAL_NAMESPACE:-default}
    ports:
      - 127.0.0.1:8233:8080
    restart: unless-stopped
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:8080/healthz']
    depends_on:
      temporal:
        condition: service_healthy

configs:
  # The settings of `tempodag dev` that shorten the time between one task and the next.
  dynamic-config:
    content: |
      system.enableActivityEagerExecution:
        - value: true
      history.transferProcessorMaxPollRPS:
        - value: 2000
      matching.numTaskqueueReadPartitions:
        - value: 1
      matching.numTaskqueueWritePartitions:
        - value: 1

volumes:
  postgres:
  store:
