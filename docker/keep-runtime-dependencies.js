// Rewrites the image's package.json as an app's would be, so that `npm prune --omit=dev` keeps what the examples run on.
import { readFileSync, writeFileSync } from 'node:fs';

const {
  devDependencies,
  peerDependencies,
  peerDependenciesMeta: _,
  ...app
} = JSON.parse(readFileSync('package.json', 'utf8'));
for (const name of [...Object.keys(peerDependencies), '@nestjs/platform-express']) {
  app.dependencies[name] = devDependencies[name];
}
writeFileSync('package.json', JSON.stringify(app, undefined, 2));
