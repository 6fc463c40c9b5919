import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import { z } from 'zod';
import { refuse } from '../common/fields.js';

type Address = ipaddr.IPv4 | ipaddr.IPv6;
export type AddressRange = [network: Address, prefixLength: number];

const NEVER_ALLOWED = new Set(['linkLocal', 'unspecified', 'multicast', 'broadcast']);
const IPV4_COMPATIBLE = ipaddr.parseCIDR('::/96');
const NAT64 = ipaddr.parseCIDR('64:ff9b::/96');

/** Addresses and CIDR ranges in, parsed ranges out. */
export const allowAddressesField = z
  .array(
    z.string().transform((given, context): AddressRange => {
      const text = given.trim();
      const family = isIP(text.split('/')[0]!);
      const range = text.includes('/') ? text : `${text}/${family === 4 ? 32 : 128}`;
      if (family && ipaddr.isValidCIDR(range)) return ipaddr.parseCIDR(range);
      return refuse(context, "must be an IP address or a range, such as '10.0.0.0/8'");
    }),
  )
  .default([]);

/** Why the head may not connect to this IP address, or `undefined` if it may. */
export function addressRefusal(ip: string, allowed: readonly AddressRange[]): string | undefined {
  const given = ipaddr.parse(canonical(ip));
  const address = (given instanceof ipaddr.IPv6 && embeddedIPv4(given)) || given;
  const range = address.range();
  if (range === 'unicast') return undefined;
  const kind = `${ip} is in the ${range.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)} range`;
  if (NEVER_ALLOWED.has(range)) return `${kind}, which is always refused`;
  const isAllowed = allowed.some((entry) => [address, given].some((form) => isWithin(form, entry)));
  return isAllowed ? undefined : `${kind}; add it to allowAddresses to reach it`;
}

/** The refusal for a URL whose host is an IP address. A name is judged when it is resolved. */
export function literalRefusal(url: string | URL, allowed: readonly AddressRange[]): string | undefined {
  const host = new URL(url).hostname.replaceAll(/[[\]]/g, '');
  return isIP(host) ? addressRefusal(host, allowed) : undefined;
}

/** Without a zone or a dotted tail: ipaddr.js reads `::1.2.3.4` as a mapped address. */
function canonical(ip: string): string {
  return isIP(ip) === 6 ? new URL(`http://[${ip.split('%')[0]}]`).hostname.slice(1, -1) : ip;
}

function isWithin(address: Address, range: AddressRange): boolean {
  return address.kind() === range[0].kind() && address.match(range);
}

/** The IPv4 address at which a packet for `address` ends up, for the forms that carry one. */
function embeddedIPv4(address: ipaddr.IPv6): ipaddr.IPv4 | undefined {
  const bytes = address.toByteArray();
  const last = bytes.slice(12);
  switch (address.range()) {
    case 'ipv4Mapped':
    case 'rfc6145':
      return new ipaddr.IPv4(last);
    case '6to4':
      return new ipaddr.IPv4(bytes.slice(2, 6));
    case 'teredo':
      return new ipaddr.IPv4(last.map((byte) => byte ^ 0xff));
    case 'rfc6052': {
      // In the local-use prefix the operator chooses where the address lies, so it never counts as public.
      const embedded = new ipaddr.IPv4(last);
      return address.match(NAT64) || embedded.range() === 'linkLocal' ? embedded : undefined;
    }
    case 'unicast':
      return address.match(IPV4_COMPATIBLE) ? new ipaddr.IPv4(last) : undefined;
    default:
      return undefined;
  }
}
