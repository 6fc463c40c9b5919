# The example head and the example member. Build it from the repository's root: docker build -f docker/Dockerfile .
FROM node:26-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY migrations migrations
COPY src src
COPY examples examples
RUN npx tsc && npx tsc -p examples
# Here the package's peers are development dependencies. The examples need them as an app would.
COPY docker/keep-runtime-dependencies.js docker/
RUN node docker/keep-runtime-dependencies.js && npm prune --omit=dev --ignore-scripts

FROM node:26-slim
WORKDIR /app
ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY --from=build /app/build/examples build/examples
# A new volume takes the owner of the folder that it is mounted on.
RUN install -d -o node -g node /data /enrollment
USER node
EXPOSE 3000
CMD ["node", "build/examples/head/main.js"]
