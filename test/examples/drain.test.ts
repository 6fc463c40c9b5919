import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { startMemberApp } from '../member/support.js';
import { ADAPTERS } from '../support/app.js';
import { tempFolder } from '../support/database.js';
import { freePort } from '../support/server-process.js';
import { startHead } from './support.js';

test.each(['auto', 'cron'])(
  'eleven member apps update at cap 2 with no timer and no cron, in %s mode',
  async (mode) => {
    const [head, folder] = [await startHead({ mode, resident: false }), tempFolder()];
    const updated: string[] = [];
    const working = { now: 0, most: 0 };

    for (let index = 0; index < 11; index++) {
      const [name, port] = [`site${index}`, await freePort()];
      const url = `http://127.0.0.1:${port}`;
      const { key } = await head.fleet.enroll({ name, url, backups: false });
      const update = async () => {
        working.most = Math.max(working.most, ++working.now);
        // The first two wait for each other, so the cap is reached however slow the machine is.
        do await sleep(20);
        while (working.most < 2);
        working.now--;
        updated.push(name);
      };
      const options = { headUrl: head.url, key, url, version: '1.5.14', update, stateFile: `${folder}/${name}.json` };
      const { member } = await startMemberApp(options, { adapter: ADAPTERS[index % 2], port });
      await expect.poll(() => member.license?.status).toBe('active');
    }

    const paths: string[] = [];
    head.app.getHttpServer().prependListener('request', ({ url }) => paths.push(url));
    await head.fleet.publishRelease({ version: '1.5.15', critical: true });
    await expect
      .poll(head.orders)
      .toMatchObject(Array.from({ length: 11 }, () => ({ outcome: 'succeeded', inferred: false })));
    expect([updated.length, new Set(updated).size, working.most]).toEqual([11, 11, 2]);
    // One check-in for each nudge, and two reports: nothing else moved the line.
    expect(paths).toHaveLength(33);
  },
);
