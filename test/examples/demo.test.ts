import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openBrowser } from '../dashboard/support.js';
import { tempFolder } from '../support/database.js';
import { ROOT, startProcess } from '../support/process.js';
import { lacks } from '../support/programs.js';

/** What `npm start` runs once it has built. */
const [, DEMO] = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')).scripts.start.split(' ');

async function watchAndSurge(entrance) {
  const { page } = await openBrowser();
  await page.goto(entrance);
  await page.getByRole('heading', { name: 'Rollout of 1.5.16' }).waitFor({ timeout: 120_000 });
  await page.locator('.stat', { hasText: '2 of 2' }).waitFor({ timeout: 120_000 });

  await page.getByRole('link', { name: 'Traffic surge' }).click();
  await page.getByText('0 requests, 0 runs').waitFor();
  await page.getByRole('button').click();
  await page.getByRole('cell', { name: 'succeeded' }).waitFor();
  expect(await page.locator('#totals').textContent()).toBe('6 requests, 1 run');
  expect(await page.locator('tbody tr').allTextContents()).toEqual([expect.stringContaining('request')]);
  await page.close();
}

test('npm start updates eleven sites; started again, it runs until Ctrl-C', { timeout: 240_000 }, async () => {
  const env = { DATA_FOLDER: tempFolder(), PORT: '0' };
  const inSites = (pattern) => globSync(`${env.DATA_FOLDER}/sites/*/${pattern}`);

  const first = startProcess(DEMO, { args: ['--once'], env });
  expect({ ...(await first.exited), output: first.lines.join('\n') }).toMatchObject({ code: 0 });
  expect(inSites('current').map((file) => readFileSync(file, 'utf8'))).toEqual(Array(11).fill('1.5.15'));
  expect(inSites('backups/*.gz').length).toBeGreaterThanOrEqual(11);
  expect(first.matching(/ nudged /).length).toBeGreaterThanOrEqual(11);

  const second = startProcess(DEMO, { args: ['--sites', '2'], env });
  const [, entrance] = await second.waitFor(/Dashboard +(http\S+)/, 120_000);
  expect((await fetch(`${entrance}0`)).status).toBe(401);
  if (!lacks('chromium')) await watchAndSurge(entrance);
  await second.waitFor(/All 2 sites run 1.5.16/, 120_000);
  const [, url] = await second.waitFor(/Welcome to .* running 1.5.16 .*(http\S+)/);
  second.child.kill('SIGINT');
  expect(await second.exited).toEqual({ code: 0, signal: null });
  await expect(fetch(url)).rejects.toThrow('fetch failed');
});
