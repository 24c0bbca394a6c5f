# One server on SQLite. With `--profile https`, Caddy serves it at FARHAND_PUBLIC_URL. See docs/deployment.md.
name: farhand

services:
  server:
    build: { context: .., dockerfile: docker/Dockerfile, target: server }
    image: farhand-server
    restart: unless-stopped
    stop_grace_period: 35s
    env_file: [{ path: .env, required: false }]
    environment:
      FARHAND_PUBLIC_URL: ${FARHAND_PUBLIC_URL:-http://127.0.0.1:8080}
      FARHAND_TRUSTED_PROXIES: ${FARHAND_TRUSTED_PROXIES:-172.29.80.2}
    ports: ['127.0.0.1:8080:8080']
    volumes: [data:/data]
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]

  caddy:
    profiles: [https]
    # Before 2.11.2, a retried POST lost its body.
    image: docker.io/library/caddy:2.11
    restart: unless-stopped
    environment:
      FARHAND_PUBLIC_URL: ${FARHAND_PUBLIC_URL:-https://localhost}
      UPSTREAMS: server:8080
      # Docker hands its client's proxy to every container.
      NO_PROXY: server
    # Caddy would take a final slash for the only path to serve.
    command: [sh, -c, 'FARHAND_PUBLIC_URL=$${FARHAND_PUBLIC_URL%/} exec caddy run --config /etc/caddy/Caddyfile']
    ports: ['80:80', '443:443']
    volumes: [./Caddyfile:/etc/caddy/Caddyfile:ro, certificates:/data]
    networks: { default: { ipv4_address: 172.29.80.2 } }

networks:
  # Caddy has a fixed address, so that the server believes only its X-Forwarded-For.
  default: { ipam: { config: [{ subnet: 172.29.80.0/24, ip_range: 172.29.80.128/25 }] } }

volumes:
  data:
  certificates:
