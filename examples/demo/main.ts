// `npm start`: a head, and eleven sites that it takes through a critical update, two at a time.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import type { INestApplication, NestApplicationOptions } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Fleet } from 'nestjs-lazy-cron/fleet';
import open from 'open';
import { release } from '../head/releases.controller.js';
import { DATA_FOLDER } from '../head/settings.js';
import { SurgeModule } from '../surge/app.module.js';
import { DemoModule, PASSWORD } from './demo.module.js';
import { LadderPrinter } from './ladder.js';
import { freePort, SiteProcess } from './site-process.js';

const NAMES = [
  'bakery',
  'bikes',
  'books',
  'clinic',
  'dojo',
  'florist',
  'garage',
  'hotel',
  'museum',
  'school',
  'winery',
];
const SITES_FOLDER = join(DATA_FOLDER, 'sites');
const PATIENCE = 180_000;

const APP_OPTIONS: NestApplicationOptions = { logger: ['warn', 'error'], forceCloseConnections: true };

const {
  once,
  browser,
  sites: count,
} = parseArgs({
  allowNegative: true,
  options: {
    once: { type: 'boolean' },
    browser: { type: 'boolean', default: process.stdout.isTTY === true },
    sites: { type: 'string', default: String(NAMES.length) },
  },
}).values;
const names = NAMES.slice(0, Number(count));
if (names.length === 0 || String(names.length) !== count) {
  console.error(`--sites must be from 1 to ${NAMES.length}, got "${count}".`);
  process.exit(2);
}

const stopping = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stopping.abort('interrupted'));

const surgePort = await freePort();
const surgeUrl = `http://127.0.0.1:${surgePort}/`;
const head = await NestFactory.create(DemoModule.linkedTo(surgeUrl), APP_OPTIONS);
const fleet = head.get(Fleet);
const ladder = new LadderPrinter(fleet);
const sites: SiteProcess[] = [];
let surge: INestApplication | undefined;

try {
  await head.listen(await freePort(Number(process.env.PORT ?? 3000)), '127.0.0.1');
  await demonstrate(await head.getUrl());
  if (!once) {
    printLinks(await head.getUrl());
    console.log('\nStill running. Press Ctrl-C to stop.');
    await watch(() => false, Infinity, 1000);
  }
} catch (error) {
  const cause: unknown = stopping.signal.reason ?? error;
  if (cause !== 'interrupted') console.error(Error.isError(cause) ? cause.message : cause);
  process.exitCode = cause === 'interrupted' && !once ? 0 : 1;
} finally {
  await Promise.all(sites.map((site) => site.stop()));
  await Promise.all([head.close(), surge?.close()]);
}

async function demonstrate(headUrl: string): Promise<void> {
  const version = await startOver();
  console.log(`The head is at ${headUrl}, and its data in ${DATA_FOLDER}. Starting ${names.length} sites.`);
  for (const name of names) await startSite(name, headUrl);
  if (!once) await openDoors(headUrl);
  const installs = async () => (await fleet.installs()).items;
  await watch(async () => (await installs()).every(({ lastSeenAt }) => lastSeenAt));

  console.log(`\nPublishing ${version} as critical. At most two sites may work at once.\n`);
  await fleet.publishRelease({ ...release(headUrl, version), critical: true });
  await watch(async () => (await installs()).every((install) => install.version === version && !install.order));

  console.log(`\nAll ${names.length} sites run ${version}:\n`);
  for (const { url } of await installs()) console.log(`  ${(await (await fetch(url)).text()).padEnd(36)} ${url}`);
  console.log(`\nTheir backups are in ${join(SITES_FOLDER, '*', 'backups')}.`);
}

async function openDoors(headUrl: string): Promise<void> {
  surge = await NestFactory.create(SurgeModule, APP_OPTIONS);
  await surge.listen(surgePort, '127.0.0.1');
  printLinks(headUrl);
  if (!browser) return;
  await open(entrance(headUrl));
  // Time for the browser to start, so that it shows the first nudge.
  await sleep(3000, undefined, { signal: stopping.signal });
}

function entrance(headUrl: string): string {
  return `${headUrl}/?key=${PASSWORD}`;
}

function printLinks(headUrl: string): void {
  console.log(`\n  Dashboard      ${entrance(headUrl)}\n  Password       ${PASSWORD} (also the API's token)`);
  console.log(`  Traffic surge  ${surgeUrl}`);
}

/** Clears away what an earlier run left, and resolves with a version that has not been published yet. */
async function startOver(): Promise<string> {
  const [installIds, releases] = [await fleet.installIds(), await fleet.releases()];
  if (installIds.length > 0) await fleet.remove(installIds);
  for (const { version, state } of releases) if (state !== 'recalled') await fleet.recall(version);
  await rm(SITES_FOLDER, { recursive: true, force: true });
  return `1.5.${Math.max(14, ...releases.map(({ version }) => Number(/^1\.5\.(\d+)$/.exec(version)?.[1] ?? 0))) + 1}`;
}

async function startSite(name: string, headUrl: string): Promise<void> {
  const port = String(await freePort());
  const url = `http://127.0.0.1:${port}`;
  const { key } = await fleet.enroll({ name, url });
  const env = {
    HEAD_URL: headUrl,
    FLEET_KEY: key,
    PORT: port,
    SITE_NAME: name,
    SITE_URL: url,
    SITE_FOLDER: join(SITES_FOLDER, name),
  };
  sites.push(new SiteProcess(env, (output) => stopping.abort(`The site "${name}" crashed:\n${output}`)));
}

/** Prints the ladder as it grows, until `done`. */
async function watch(done: () => boolean | Promise<boolean>, patience = PATIENCE, pause = 100): Promise<void> {
  for (const start = performance.now(); performance.now() - start < patience;) {
    const finished = await done();
    await ladder.printNew();
    if (finished) return;
    await sleep(pause, undefined, { signal: stopping.signal });
  }
  throw new Error(`The sites did not get there within ${patience / 1000} s.`);
}
