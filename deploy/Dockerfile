# NOT RUN: this file has never been built.

# The full image has the compiler that better-sqlite3 falls back on.
FROM node:22-bookworm AS build
WORKDIR /app
COPY . .
RUN npm ci --no-audit --no-fund \
  && npm prune --omit=dev --ignore-scripts \
  && rm -r dist/bench dist/scripts dist/test

FROM node:22-bookworm-slim
WORKDIR /app
COPY --from=build /app/package.json /app/otel-collector.yaml /app/LICENSE ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
RUN ln -s /app/dist/cli/main.js /usr/local/bin/deadair && install -d -o node -g node /data

# The user node, by number, since Kubernetes cannot tell from a name that it is not root.
USER 1000:1000
ENV NODE_ENV=production DEADAIR_HOST=0.0.0.0 DEADAIR_DATA=/data
VOLUME /data
EXPOSE 9464 4317 4318
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:9464/readyz').then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["deadair"]
CMD ["serve"]
