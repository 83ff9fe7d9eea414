# docs/deployment.md has the command for each profile.
name: taxograft

x-service: &service
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["data:/data"]
  environment:
    TAXOGRAFT_API_KEY:
    TAXOGRAFT_READ_ONLY_KEY:
    TAXOGRAFT_ENCODER:
    TAXOGRAFT_ID_RANGE:
    TAXOGRAFT_LOG_LEVEL:
    TAXOGRAFT_REDIS_URL: redis://redis
    # A profile cannot change another service, so the variable that each one needs also points this service at it.
    TAXOGRAFT_DATABASE_URL: ${TAXOGRAFT_DATABASE_URL:-${POSTGRES_PASSWORD:+postgresql://taxograft@postgres/taxograft}}
    PGPASSWORD: ${POSTGRES_PASSWORD:-}
    TAXOGRAFT_LLM_URL: ${TAXOGRAFT_LLM_URL:-${TAXOGRAFT_LLM_MODEL:+http://llm:11434/v1}}
    TAXOGRAFT_LLM_MODEL:
    TAXOGRAFT_LLM_KEY:
  depends_on:
    redis: {condition: service_healthy}
    postgres: {condition: service_healthy, required: false}

services:
  taxograft:
    <<: *service
    build: {context: ., target: cpu}
    ports: ["127.0.0.1:8000:8000"]

  taxograft-gpu:
    <<: *service
    profiles: [gpu]
    build: {context: ., target: gpu}
    ports: ["127.0.0.1:8001:8000"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  redis:
    image: redis:8-alpine
    restart: unless-stopped
    command: [redis-server, --maxmemory, 256mb, --maxmemory-policy, allkeys-lru]
    volumes: ["redis:/data"]
    healthcheck: {test: [CMD, redis-cli, ping], interval: 5s}

  postgres:
    profiles: [postgres]
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: taxograft
      # Left empty, it makes PostgreSQL refuse to start.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck: {test: [CMD, pg_isready, --host=127.0.0.1, --username=taxograft], interval: 5s, retries: 24}

  llm:
    profiles: [llm]
    image: ollama/ollama
    restart: unless-stopped
    volumes: ["llm:/root/.ollama"]
    healthcheck: {test: [CMD, ollama, list], interval: 5s, retries: 24}

  llm-download:
    profiles: [llm]
    image: ollama/ollama
    command: [pull, "${TAXOGRAFT_LLM_MODEL:-}"]
    environment: {OLLAMA_HOST: "llm:11434"}
    depends_on:
      llm: {condition: service_healthy}

volumes:
  data:
  redis:
  postgres:
  llm:
