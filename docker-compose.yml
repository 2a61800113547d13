# Needs REDIS_PASSWORD and LAGSIFT_API_KEYS, in the environment or in .env. See docs/operating.md.
name: lagsift

x-role: &role
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 20s
  depends_on:
    redis: { condition: service_healthy }

x-redis-url: &redis-url redis://:${REDIS_PASSWORD:?Set REDIS_PASSWORD, of letters and digits}@redis:6379/0

services:
  redis:
    image: redis:8-alpine
    restart: unless-stopped
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD}
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --save
      - ""
      - --maxmemory
      - ${REDIS_MAXMEMORY:-4gb}
      - --maxmemory-policy
      - noeviction
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes: [redis-data:/data]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      start_period: 60s

  api:
    <<: *role
    build: { context: ., dockerfile: service/Dockerfile }
    environment:
      LAGSIFT_REDIS_URL: *redis-url
      LAGSIFT_API_KEYS: ${LAGSIFT_API_KEYS:?Set LAGSIFT_API_KEYS}
      LAGSIFT_MAX_WORK: ${LAGSIFT_MAX_WORK:-}
      LAGSIFT_MAX_BODY_BYTES: ${LAGSIFT_MAX_BODY_BYTES:-}
      LAGSIFT_MAX_UNFINISHED_JOBS: ${LAGSIFT_MAX_UNFINISHED_JOBS:-}
      LAGSIFT_MAX_STORED_BYTES: ${LAGSIFT_MAX_STORED_BYTES:-}
      LAGSIFT_STALL_SECONDS: ${LAGSIFT_STALL_SECONDS:-}
      LAGSIFT_ERASE_SECONDS: ${LAGSIFT_ERASE_SECONDS:-}
      LAGSIFT_RETENTION_SECONDS: ${LAGSIFT_RETENTION_SECONDS:-}
    ports: ["${LAGSIFT_PUBLISH:-127.0.0.1:8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=3)"]
      interval: 10s
      start_period: 20s

  worker:
    <<: *role
    build: { context: ., dockerfile: worker/Dockerfile }
    command: [lagsift, worker, --threads, "${LAGSIFT_WORKER_THREADS:-2}", --heartbeat-file, /tmp/heartbeat]
    environment:
      LAGSIFT_REDIS_URL: *redis-url
      LAGSIFT_MAX_RUN_SECONDS: ${LAGSIFT_MAX_RUN_SECONDS:-}
    volumes: [kernel-cache:/var/cache/lagsift]
    healthcheck:
      test: [CMD-SHELL, "find /tmp/heartbeat -newermt '-15 seconds' | grep -q ."]
      interval: 10s
      start_period: 120s

volumes:
  redis-data:
  kernel-cache:
