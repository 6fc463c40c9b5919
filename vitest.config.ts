import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  resolve: {
    alias: [{ find: /^nestjs-lazy-cron(\/\w+)?$/, replacement: join(import.meta.dirname, 'src$1/index.ts') }],
  },
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/servers.setup.ts',
    setupFiles: 'reflect-metadata',
    // Under NODE_ENV=test the package switches itself off, which has tests of its own.
    env: { NODE_ENV: 'development', LAZY_CRON_MODE: '', DATABASE_URL: '' },
    maxWorkers: 3,
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000, interval: 20 } },
  },
});
