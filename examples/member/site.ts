// One customer's site: its data, the releases that it has downloaded, and a file that names the one to run.
import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { appendFile, mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { pathToFileURL } from 'node:url';
import { createGzip } from 'node:zlib';
import { type ActiveOrder, downloadRelease, RESTARTING } from 'nestjs-lazy-cron/member';

export const NAME = process.env.SITE_NAME ?? 'shop';
export const URL = process.env.SITE_URL!;
export const FOLDER = resolve(process.env.SITE_FOLDER ?? `.demo/sites/${NAME}`);

const FIRST_VERSION = '1.5.14';
const CURRENT = join(FOLDER, 'current');
const VISITS = join(FOLDER, 'visits.log');
const releaseFile = (version: string) => join(FOLDER, 'releases', `${encodeURIComponent(version)}.mjs`);

export const VERSION = existsSync(CURRENT) ? await readFile(CURRENT, 'utf8') : FIRST_VERSION;

await mkdir(join(FOLDER, 'backups'), { recursive: true });
await appendFile(VISITS, `${new Date().toISOString()} ${NAME} started at ${VERSION}\n`);

export async function homePage(): Promise<string> {
  await appendFile(VISITS, `${new Date().toISOString()} visit\n`);
  if (VERSION === FIRST_VERSION) return `Welcome to ${NAME}, running ${VERSION}`;
  const release = (await import(pathToFileURL(releaseFile(VERSION)).href)) as { homePage(site: string): string };
  return release.homePage(NAME);
}

export async function backup({ id, signal, log }: ActiveOrder): Promise<void> {
  const archive = join(FOLDER, 'backups', `${encodeURIComponent(id)}.log.gz`);
  await pipeline(createReadStream(VISITS), createGzip(), createWriteStream(archive), { signal });
  log(`Wrote ${archive}`);
}

export async function update(order: ActiveOrder) {
  await downloadRelease(order, releaseFile(order.version!));
  return restartAt(order.version!);
}

export function rollback({ previousVersion }: ActiveOrder) {
  return restartAt(previousVersion);
}

export async function isHealthy({ signal }: ActiveOrder): Promise<boolean> {
  return (await fetch(URL, { signal })).ok;
}

async function restartAt(version: string) {
  await writeFile(`${CURRENT}.next`, version);
  await rename(`${CURRENT}.next`, CURRENT);
  // Whatever runs the site (the demo, Docker, systemd) starts it again.
  process.kill(process.pid, 'SIGTERM');
  return RESTARTING;
}
