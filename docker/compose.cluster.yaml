# Two replicas on PostgreSQL and NATS, behind Caddy. It has no default secrets: see docs/deployment.md.
name: farhand-cluster

x-replica: &replica # It names no image, since two builds that export the same name at once collide.
  build: { context: .., dockerfile: docker/Dockerfile, target: server }
  restart: unless-stopped
  stop_grace_period: 35s
  env_file: [{ path: .env, required: false }]
  environment:
    FARHAND_PUBLIC_URL: ${FARHAND_PUBLIC_URL:?set it in docker/.env}
    FARHAND_TOKEN: ${FARHAND_TOKEN:?set it in docker/.env}
    FARHAND_DATABASE_URL: postgres://farhand:${POSTGRES_PASSWORD:?set it in docker/.env}@postgres/farhand
    FARHAND_NATS_URL: nats://farhand:${NATS_PASSWORD:?set it in docker/.env}@nats:4222
    FARHAND_TRUSTED_PROXIES: 172.29.81.2
  depends_on:
    postgres: { condition: service_healthy }
    nats: { condition: service_started }
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

services:
  replica-a: *replica
  replica-b: *replica

  postgres:
    image: docker.io/library/postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: farhand
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in docker/.env}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck: { test: [CMD, pg_isready, --host=127.0.0.1, --username=farhand], interval: 3s, retries: 20 }

  nats:
    image: docker.io/library/nats:2
    restart: unless-stopped
    command: [--user, farhand, --pass, '${NATS_PASSWORD:?set it in docker/.env}']

  caddy:
    # Before 2.11.2, a retried POST lost its body.
    image: docker.io/library/caddy:2.11
    restart: unless-stopped
    environment:
      FARHAND_PUBLIC_URL: ${FARHAND_PUBLIC_URL:?set it in docker/.env}
      UPSTREAMS: replica-a:8080 replica-b:8080
      # Docker hands its client's proxy to every container.
      NO_PROXY: replica-a,replica-b
    # Caddy would take a final slash for the only path to serve.
    command: [sh, -c, 'FARHAND_PUBLIC_URL=$${FARHAND_PUBLIC_URL%/} exec caddy run --config /etc/caddy/Caddyfile']
    ports: ['80:80', '443:443']
    volumes: [./Caddyfile:/etc/caddy/Caddyfile:ro, certificates:/data]
    networks: { default: { ipv4_address: 172.29.81.2 } }

networks:
  # Caddy has a fixed address, so that the replicas believe only its X-Forwarded-For.
  default: { ipam: { config: [{ subnet: 172.29.81.0/24, ip_range: 172.29.81.128/25 }] } }

volumes:
  database:
  certificates:
