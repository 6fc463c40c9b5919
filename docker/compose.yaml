# Two heads, a worker and three members. See docs/docker.md.
x-app: &app
  image: nestjs-lazy-cron-example
  build:
    context: ..
    dockerfile: docker/Dockerfile
  # A member restarts by sending itself SIGTERM, which a process with id 1 would not die of.
  init: true
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]

x-head-environment: &head-environment
  DATABASE_URL: postgres://fleet:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD to letters and digits}@postgres:5432/fleet
  QUEUE_URL: redis://redis:6379
  ALLOW_ADDRESSES: 172.29.10.0/24
  DATA_FOLDER: /data
  # Unless it is set, the heads serve no dashboard.
  DASHBOARD_PASSWORD: ${DASHBOARD_PASSWORD:-}

x-backend: &backend
  <<: *app
  environment: *head-environment
  volumes: [head-data:/data]
  networks: [storage, sites]
  # Longer than the scheduler's shutdownTimeout, so that runs can end.
  stop_grace_period: 30s
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-head: &head
  <<: *backend
  command: [node, build/examples/head/main.js]
  networks:
    storage: {}
    sites: { aliases: [head] }
  healthcheck:
    test: [CMD, node, -e, "fetch('http://localhost:3000/lazy-cron/health').then((r) => process.exit(r.ok ? 0 : 1))"]
    interval: 10s
    start_period: 30s

x-member: &member
  <<: *app
  command: [node, build/examples/member/main.js]
  networks: [sites]
  depends_on:
    setup: { condition: service_completed_successfully }
  healthcheck:
    test: [CMD, node, -e, "fetch('http://localhost:3000/').then((r) => process.exit(r.ok ? 0 : 1))"]
    interval: 10s
    start_period: 30s

x-member-environment: &member-environment
  HEAD_URL: http://head:3000
  ENROLL_TOKEN_FILE: /enrollment/token
  SITE_FOLDER: /data

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: fleet
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [postgres:/var/lib/postgresql]
    networks: [storage]
    healthcheck:
      # Over TCP: while it initialises, the server answers on its socket only.
      test: [CMD, pg_isready, --host, localhost, --username, fleet]
      interval: 2s
      retries: 30

  redis:
    image: redis:8
    restart: unless-stopped
    networks: [storage]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s

  head-1:
    <<: *head
    ports: ['127.0.0.1:3001:3000']

  head-2:
    <<: *head
    ports: ['127.0.0.1:3002:3000']

  worker:
    <<: *backend
    command: [node, dist/src/cli/main.js, work, --app, build/examples/head/app.module.js]
    healthcheck:
      # It has no port. This shows that its container can boot the app and read the schedule.
      test: [CMD, node, dist/src/cli/main.js, list, --app, build/examples/head/app.module.js]
      interval: 1m

  setup:
    <<: *backend
    command: [node, build/examples/head/setup.js]
    restart: 'no'
    environment:
      <<: *head-environment
      HEAD_URL: http://head:3000
      ENROLL_TOKEN_FILE: /enrollment/token
    volumes: [enrollment:/enrollment]
    depends_on:
      head-1: { condition: service_healthy }
      head-2: { condition: service_healthy }

  shop:
    <<: *member
    environment: { <<: *member-environment, SITE_NAME: shop, SITE_URL: 'http://shop:3000' }
    volumes: ['shop:/data', 'enrollment:/enrollment:ro']

  blog:
    <<: *member
    environment: { <<: *member-environment, SITE_NAME: blog, SITE_URL: 'http://blog:3000' }
    volumes: ['blog:/data', 'enrollment:/enrollment:ro']

  wiki:
    <<: *member
    environment: { <<: *member-environment, SITE_NAME: wiki, SITE_URL: 'http://wiki:3000' }
    volumes: ['wiki:/data', 'enrollment:/enrollment:ro']

networks:
  storage: { internal: true }
  sites:
    ipam:
      config: [{ subnet: 172.29.10.0/24 }]

volumes:
  postgres:
  head-data:
  enrollment:
  shop:
  blog:
  wiki:
