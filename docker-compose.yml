# Put the five required values into .env first: docs/operations.md says how.
name: fairline

x-fairline: &fairline
  build: .
  image: fairline
  init: true
  restart: unless-stopped
  env_file:
    - path: .env
      required: false
  environment:
    FAIRLINE_BASE_URL: ${FAIRLINE_BASE_URL:?the public address of the catalogue}
    FAIRLINE_SECRET_KEY: ${FAIRLINE_SECRET_KEY:?a long random text}
    FAIRLINE_DATABASE_URL: postgres://fairline:${POSTGRES_PASSWORD:?a random text}@postgres/fairline
    FAIRLINE_BROKER_URL: redis://:${VALKEY_PASSWORD:?a random text}@valkey:6379/0
    FAIRLINE_STORAGE_URL: s3://fairline
    FAIRLINE_SPARQL_URL: http://sparql:8001
    AWS_ENDPOINT_URL: http://store:8333
    AWS_ACCESS_KEY_ID: fairline
    AWS_SECRET_ACCESS_KEY: ${STORE_SECRET:?a random text}
    AWS_DEFAULT_REGION: us-east-1
  depends_on:
    postgres: { condition: service_healthy }
    valkey: { condition: service_healthy }
    store: { condition: service_healthy }
  healthcheck:
    # The supervisor touches this file every second.
    test: ["CMD-SHELL", "find $$FAIRLINE_HOME/alive -mmin -1 | grep -q ."]
    start_period: 2m

services:
  web:
    <<: *fairline
    command: [serve, --only, web, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/readyz')"]
      start_period: 2m
  sparql:
    <<: *fairline
    command: [serve, --only, sparql, --host, 0.0.0.0, --port, "8001"]
  scheduler:
    <<: *fairline
    command: [serve, --only, scheduler]
  worker:
    <<: *fairline
    command: [serve, --only, worker, --workers, "2"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: fairline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?a random text}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, fairline]
      interval: 5s
  valkey:
    # It only wakes workers and counts requests, so it keeps nothing.
    image: valkey/valkey:8
    restart: unless-stopped
    command: [valkey-server, --save, "", --requirepass, "${VALKEY_PASSWORD:?a random text}"]
    environment:
      REDISCLI_AUTH: ${VALKEY_PASSWORD:?a random text}
    healthcheck:
      test: ["CMD-SHELL", "valkey-cli ping | grep -q PONG"]
      interval: 5s
  store:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command: [server, -dir=/data, -s3, -ip=127.0.0.1, -ip.bind=127.0.0.1, -s3.ip.bind=0.0.0.0, -master.telemetry=false,
      -volume.max=0, -master.volumeSizeLimitMB=1000]
    environment:
      AWS_ACCESS_KEY_ID: fairline
      AWS_SECRET_ACCESS_KEY: ${STORE_SECRET:?a random text}
    volumes: ["files:/data"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 1m

volumes:
  database:
  files:
