import type { LookupAddress } from 'node:dns';
import { readFile } from 'node:fs/promises';
import { isIP } from 'node:net';
import { MINUTE } from '../common/duration.js';

const SYSTEM_PATH =
  process.platform === 'win32' ? `${process.env.SystemRoot}/System32/drivers/etc/hosts` : '/etc/hosts';

/** The names that this machine resolves without DNS. The system's resolver lets them override it. */
export class HostsFile {
  private names?: Promise<Map<string, LookupAddress[]>>;
  private readAt = -Infinity;

  constructor(private readonly path = SYSTEM_PATH) {}

  async find(hostname: string): Promise<LookupAddress[] | undefined> {
    if (performance.now() - this.readAt > MINUTE) {
      this.readAt = performance.now();
      this.names = readFile(this.path, 'utf8').then(parseHosts, () => new Map());
    }
    return (await this.names)?.get(hostname);
  }
}

function parseHosts(text: string): Map<string, LookupAddress[]> {
  const found = new Map<string, LookupAddress[]>();
  for (const line of text.toLowerCase().split('\n')) {
    const [address = '', ...names] = line.replace(/#.*/, '').trim().split(/\s+/);
    const family = isIP(address);
    if (family) for (const name of names) found.getOrInsert(name, []).push({ address, family });
  }
  return found;
}
