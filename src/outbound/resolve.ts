import type { LookupAddress, LookupOptions } from 'node:dns';
import dns from 'node:dns/promises';
import { HostsFile } from './hosts-file.js';

export type Resolve = (hostname: string, options: LookupOptions) => Promise<LookupAddress[]>;

const LOCAL_NAME = /^[^.]*$|\.(localhost|local)$/;
/** Failures that come at once, and after which a search domain may still know the name. */
const NOT_IN_DNS = new Set<string>([dns.NOTFOUND, dns.NODATA, dns.CONNREFUSED, dns.REFUSED, dns.BADNAME]);

export const resolveBySystem: Resolve = (hostname, options) => dns.lookup(hostname, { ...options, all: true });

/**
 * For many names at once. The system's resolver runs two lookups at a time for the whole process, so two names whose
 * servers hang would time out every other probe, and hold up nudges and the app's own connections. DNS queries do not.
 */
export function bulkResolver(hosts = new HostsFile()): Resolve {
  return async (hostname, options) => {
    if (LOCAL_NAME.test(hostname)) return resolveBySystem(hostname, options);
    return (await hosts.find(hostname)) ?? (await queryDns(hostname)) ?? resolveBySystem(hostname, options);
  };
}

async function queryDns(hostname: string): Promise<LookupAddress[] | undefined> {
  for (const [family, query] of [
    [4, dns.resolve4],
    [6, dns.resolve6],
  ] as const) {
    try {
      const addresses = await query(hostname);
      if (addresses.length > 0) return addresses.map((address) => ({ address, family }));
    } catch (error) {
      if (!NOT_IN_DNS.has((error as NodeJS.ErrnoException).code!)) throw error;
    }
  }
  return undefined;
}
