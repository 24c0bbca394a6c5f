# Two targets, both built from the repository's root:
#   docker build -f docker/Dockerfile --target server -t farhand-server .
#   docker build -f docker/Dockerfile --target runner -t farhand-runner .
# Another base must be Debian with Node and its headers under /usr/local, and a user named node.
ARG BASE=docker.io/library/node:24-bookworm-slim

FROM ${BASE} AS build
RUN apt-get update && apt-get install -y --no-install-recommends g++ make python3 && rm -rf /var/lib/apt/lists/*
WORKDIR /app
COPY package.json package-lock.json ./
# SQLite is compiled before the source is copied, so that a change to the source does not repeat it.
RUN npm ci --ignore-scripts && npm_config_nodedir=/usr/local npm_config_build_from_source=true npm rebuild sqlite3 \
  && find node_modules/sqlite3/build -type f ! -name node_sqlite3.node -delete
COPY . .
# npm goes on without an optional package such as sqlite3, so the image is checked for its binding.
RUN npm run build && npm prune --omit=dev --ignore-scripts && rm -rf apps libs test && node -e "require('sqlite3')"

FROM ${BASE} AS installed
COPY --from=build /app /app
RUN ln -s /app/dist/bundle/farhand.js /usr/local/bin/farhand && chmod +x /app/dist/bundle/farhand.js \
  && install -d -o node -g node -m 700 /data
ENV NODE_ENV=production
VOLUME /data

FROM installed AS runner
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates git iproute2 procps tini && rm -rf /var/lib/apt/lists/*
# A project's own installs and tests must not think that they are in production.
ENV NODE_ENV= XDG_STATE_HOME=/data/state XDG_DATA_HOME=/data/share
# A container seldom may make namespaces. It is then the sandbox itself.
ENV FARHAND_SANDBOX_OPTIONAL=true
USER node
WORKDIR /work
# A runner listens on no port, so there is nothing to probe: it exits when it cannot go on. Tini reaps what jobs leave.
ENTRYPOINT ["tini", "--", "farhand"]
CMD ["runner", "--config", "/data/runner.toml"]

FROM installed AS server
ENV FARHAND_ADDR=0.0.0.0:8080 FARHAND_DATA=/data
USER node
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:8080/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["farhand"]
CMD ["server"]
