# Copy .env.example to .env first. docs/operations.md has the steps.
name: crowdjury

x-crowdjury: &crowdjury
  restart: unless-stopped
  init: true
  depends_on:
    redis: { condition: service_healthy }
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-settings: &settings
  REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
  BASIC_AUTH_USER: ${BASIC_AUTH_USER:?set it in .env}
  BASIC_AUTH_PASS: ${BASIC_AUTH_PASS:?set it in .env}
  CROWDJURY_WEBHOOK_SECRET: ${CROWDJURY_WEBHOOK_SECRET:?set it in .env}
  CROWDJURY_CONFIG: /config/crowdjury.toml
  CROWDJURY_ALLOWED_PROJECTS: ${CROWDJURY_ALLOWED_PROJECTS:-}
  CROWDJURY_READ_ONLY: ${CROWDJURY_READ_ONLY:-}
  CROWDJURY_PUBLIC_URL: ${CROWDJURY_PUBLIC_URL:-http://${PUBLISH_ON:-localhost}:9090}
  CROWDJURY_LABEL_STUDIO_PUBLIC_URL: ${CROWDJURY_LABEL_STUDIO_PUBLIC_URL:-http://${PUBLISH_ON:-localhost}:8080}

services:
  # The server never calls Label Studio, so it is not given the token.
  backend:
    <<: *crowdjury
    build: { context: ., dockerfile: backend/Dockerfile }
    environment: *settings
    volumes:
      - ./config:/config:ro
    ports:
      - ${PUBLISH_ON:-127.0.0.1}:9090:9090
    networks:
      default:
        # Label Studio refuses a webhook whose host name has no dot.
        aliases: [backend.crowdjury.internal]

  worker:
    <<: *crowdjury
    build: { context: ., dockerfile: worker/Dockerfile }
    environment:
      <<: *settings
      LABEL_STUDIO_URL: ${LABEL_STUDIO_URL:-http://label-studio:8080}
      LABEL_STUDIO_API_KEY: ${LABEL_STUDIO_API_KEY:-}
      CROWDJURY_BACKEND_URL: ${CROWDJURY_BACKEND_URL:-http://backend.crowdjury.internal:9090}
      CROWDJURY_NOTIFY_URL: ${CROWDJURY_NOTIFY_URL:-}
      CROWDJURY_STATE_DIR: /state
      REQUESTS_CA_BUNDLE: ${CROWDJURY_CA_BUNDLE:-}
    volumes:
      - ./config:/config:ro
      - state:/state # the projects' records, which every worker and command shares
    extra_hosts: ["host.docker.internal:host-gateway"]
    stop_grace_period: 60s

  redis:
    image: redis:7-alpine
    restart: unless-stopped
    user: redis
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    # Every account on the host can read a command line, so the password goes in through standard input.
    command:
      - sh
      - -c
      - |
        exec redis-server - <<END
        requirepass "$$REDISCLI_AUTH"
        maxmemory-policy noeviction
        save 300 1
        END
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 5s

  # These two start only while .env has COMPOSE_PROFILES=label-studio.
  label-studio:
    profiles: [label-studio]
    image: heartexlabs/label-studio:1.23.2
    restart: unless-stopped
    depends_on:
      postgres: { condition: service_healthy }
    environment:
      DJANGO_DB: default
      POSTGRE_HOST: postgres
      POSTGRE_PORT: "5432"
      POSTGRE_NAME: labelstudio
      POSTGRE_USER: labelstudio
      POSTGRE_PASSWORD: ${POSTGRES_PASSWORD:-}
      # Left empty, its pages work under whatever name a browser uses.
      LABEL_STUDIO_HOST: ${CROWDJURY_LABEL_STUDIO_PUBLIC_URL:-}
      LABEL_STUDIO_LATEST_VERSION_CHECK: "false"
      LABEL_STUDIO_COLLECT_ANALYTICS: "false"
      LABEL_STUDIO_SENTRY_DSN: ""
      LABEL_STUDIO_FRONTEND_SENTRY_DSN: ""
    ports:
      - ${PUBLISH_ON:-127.0.0.1}:8080:8080
    volumes:
      - label-studio:/label-studio/data
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8080/health', timeout=5)"]
      interval: 15s
      start_period: 180s

  postgres:
    profiles: [label-studio]
    image: postgres:15-alpine
    restart: unless-stopped
    user: postgres
    environment:
      POSTGRES_DB: labelstudio
      POSTGRES_USER: labelstudio
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, labelstudio]
      interval: 5s
      start_period: 30s

volumes:
  label-studio:
  postgres:
  redis:
  state:
