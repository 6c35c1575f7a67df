x-crawlrank: &crawlrank
  build: .
  init: true
  environment:
    REDIS_URL: redis://redis:6379
  depends_on:
    redis:
      condition: service_healthy
  stop_grace_period: 15s

services:
  redis:
    image: redis:7.4-alpine
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    user: redis
    restart: unless-stopped
    volumes:
      - frontier:/data
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 2s
      retries: 30

  # Waits for a job, works on it and exits when it ends. Use --scale worker=N.
  worker:
    <<: *crawlrank
    restart: on-failure:5
    volumes:
      - results:/data/crawls

  scrapyd:
    <<: *crawlrank
    command: [scrapyd, --pidfile=]
    restart: unless-stopped
    ports:
      - 127.0.0.1:6800:6800
    volumes:
      - results:/data/crawls
      - scrapyd:/data/scrapyd

  # `docker compose logs dashboard` shows its link.
  dashboard:
    <<: *crawlrank
    command: [crawlrank, dashboard, --host, 0.0.0.0]
    restart: unless-stopped
    ports:
      - 127.0.0.1:8640:8640
    volumes:
      - results:/data/crawls

volumes:
  frontier:
  results:
  scrapyd:
