# The image of a project: its DAGs, its packages and the `tempodag` command. It suits this repository as it is,
# and any project that has tempodag in its package-lock.json.

# Temporal's worker needs glibc, so Alpine will not do. The full image has git and compilers, for installing.
FROM node:22.22.2-bookworm AS build
WORKDIR /app
# Only what .dockerignore lets through, which is code.
COPY . .
# Add `&& npm prune --omit=dev` if your DAGs import no development package. The examples here import one.
RUN --mount=type=cache,target=/root/.npm npm ci --no-audit --no-fund && rm -f .npmrc

FROM node:22.22.2-bookworm-slim
# The worker checks a server's certificate against the system's authorities, which the slim image lacks.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=node:node /app /app
WORKDIR /app
# Not npx, which would stand between the worker and its SIGTERM. A new volume takes the owner of /store.
RUN cli="$(node -p "path.resolve(require.resolve('tempodag/package.json'), '..', require('tempodag/package.json').bin.tempodag)")" \
  && chmod +x "$cli" \
  && ln -s "$cli" /usr/local/bin/tempodag \
  && install -d -o node -g node /store
USER node
ENV NODE_ENV=production
CMD ["tempodag", "worker"]
