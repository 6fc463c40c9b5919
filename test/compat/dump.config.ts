import { defineConfig } from 'vitest/config';
import suite from '../../vitest.config.js';

export default defineConfig({ ...suite, test: { ...suite.test, include: ['test/compat/write-dump.ts'] } });
