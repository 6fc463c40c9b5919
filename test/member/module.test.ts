import { SetMetadata, VersioningType } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { expect, onTestFinished, test, vi } from 'vitest';
import { setProcessRole } from '../../src/common/process-role.js';
import { ADAPTERS } from '../support/app.js';
import { startMemberApp, startScriptedHead, UPDATE } from './support.js';

test.each(ADAPTERS)(
  'on %s, a signed nudge causes a check-in, under a prefix, versioning and a guard',
  async (adapter) => {
    const head = await startScriptedHead();
    const { member, url } = await startMemberApp(
      { ...head.options, update() {}, controllerDecorators: [SetMetadata('public', true)] },
      {
        adapter,
        configure: (app) =>
          app
            .setGlobalPrefix('api')
            .enableVersioning({ type: VersioningType.URI, defaultVersion: '1' })
            .useGlobalGuards({ canActivate: (context) => new Reflector().get('public', context.getHandler()) }),
      },
    );
    await expect.poll(() => [member.license?.status, member.latestVersion]).toEqual(['active', '2.0.0']);
    const nudge = (headers) => fetch(`${url}/api/fleet/v1/nudge`, { method: 'POST', headers, body: '{}' });

    const forged = await nudge({ ...head.nudge(), 'webhook-id': 'another' });
    expect(await forged.json()).toMatchObject({ status: 401, detail: expect.stringContaining('not signed') });
    head.order = UPDATE;
    expect((await nudge(head.nudge())).status).toBe(202);
    await expect.poll(() => head.calls).toEqual(['check-in', 'check-in', 'running', 'succeeded']);
  },
);

test.each([
  ['under NODE_ENV=test', () => vi.stubEnv('NODE_ENV', 'test'), {}, 'express'],
  ['in a command', () => setProcessRole('cli'), { enabled: true }, 'express'],
  ['in a script', () => {}, {}, null],
  ['when it is switched off', () => {}, { enabled: false, headUrl: undefined }, 'express'],
])('it makes no call %s', async (_name, arrange, options, adapter) => {
  onTestFinished(() => void vi.unstubAllEnvs());
  const head = await startScriptedHead();
  arrange();
  const { member } = await startMemberApp({ ...head.options, ...options }, { adapter });
  member.checkInSoon();
  setProcessRole('app');

  // One that was started later has had its answer, so the first has had its chance.
  const witness = await startMemberApp({ ...head.options, version: 'witness', enabled: true }, { adapter });
  await expect.poll(() => witness.member.license).toBeDefined();
  expect(head.checkIns).toMatchObject([{ version: 'witness' }]);
});
