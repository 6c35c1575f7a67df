x-crawlrank: &crawlrank
  build: .
  init: true
  environment:
    REDIS_URL: ${REDIS_URL:-redis://redis:6379}
  depends_on:
    redis:
      condition: service_healthy
    cluster:
      condition: service_completed_successfully
      required: false
  stop_grace_period: 15s

x-node: &node
  profiles: [cluster]
  image: redis:7.4-alpine
  user: redis
  restart: unless-stopped
  command: [redis-server, --cluster-enabled, "yes", --appendonly, "yes"]
  healthcheck:
    test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
    interval: 2s
    retries: 30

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

  node1: { <<: *node, volumes: ["node1:/data"] }
  node2: { <<: *node, volumes: ["node2:/data"] }
  node3: { <<: *node, volumes: ["node3:/data"] }

  # Makes the three nodes a Cluster, or reminds them of each other, since addresses can change.
  cluster:
    profiles: [cluster]
    image: redis:7.4-alpine
    user: redis
    depends_on:
      node1: { condition: service_healthy }
      node2: { condition: service_healthy }
      node3: { condition: service_healthy }
    command:
      - sh
      - -ec
      - |
        set -- $$(for node in node1 node2 node3; do getent hosts $$node | cut -d' ' -f1; done)
        redis-cli -h $$1 cluster info | grep -q slots_assigned:16384 ||
          redis-cli --cluster create $$1:6379 $$2:6379 $$3:6379 --cluster-yes
        for address in $$2 $$3; do redis-cli -h $$1 cluster meet $$address 6379; done
        timeout 60 sh -c 'until redis-cli -h node1 cluster info | grep -q state:ok; do sleep 1; done'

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
  node1:
  node2:
  node3:
  results:
  scrapyd:
