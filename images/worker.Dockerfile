# A Daedalus worker. Build it from the checkout's root: `docker compose --profile worker build`.
# The base needs Node.js, npm and git.
ARG BASE_IMAGE=node:22-bookworm

FROM ${BASE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# Its agents run in containers, which bring their own copy of the agent program.
RUN node scripts/build.js && npm prune --omit=dev --ignore-scripts --no-audit --no-fund \
  && rm -rf src scripts node_modules/@anthropic-ai/claude-code*

FROM ${BASE_IMAGE}
COPY --from=build /app /app
RUN ln -s /app/bin/daedalus.js /usr/local/bin/daedalus
ENV DAEDALUS_API_ADDRESS=0.0.0.0:7240 DAEDALUS_SANDBOX=docker DAEDALUS_DATA_DIR=/var/lib/daedalus DAEDALUS_CONFIG_DIR=/etc/daedalus
ENV MALLOC_ARENA_MAX=2 MALLOC_MMAP_THRESHOLD_=131072
EXPOSE 7240
HEALTHCHECK --interval=15s CMD node -e "fetch('http://127.0.0.1:' + process.env.DAEDALUS_API_ADDRESS.split(':').pop() + '/health').then(({ ok }) => process.exit(ok ? 0 : 1))"
ENTRYPOINT ["daedalus"]
CMD ["worker"]
