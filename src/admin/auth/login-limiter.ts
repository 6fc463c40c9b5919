import ipaddr from 'ipaddr.js';
import { MINUTE } from '../../common/duration.js';

const WINDOW = 15 * MINUTE;
const FROM_ONE_ADDRESS = 5;
/** Bounds guessing from many addresses, and with it the memory that this takes. */
const FROM_ALL = 100;

/** Counts this process's failed sign-ins. A success clears nothing, or a viewer could guess at the admin's for ever. */
export class LoginLimiter {
  private failures: { network: string; at: number }[] = [];

  /** Milliseconds until `address` may try again. */
  waitFor(address: string, now: number): number {
    this.failures = this.failures.filter(({ at }) => at > now - WINDOW);
    const network = networkOf(address);
    const own = this.failures.filter((failure) => failure.network === network);
    const blocking = own.at(-FROM_ONE_ADDRESS) ?? this.failures.at(-FROM_ALL);
    return blocking ? blocking.at + WINDOW - now : 0;
  }

  failed(address: string, now: number): void {
    this.failures.push({ network: networkOf(address), at: now });
  }
}

/** One IPv6 client has a whole /64. */
function networkOf(address: string): string {
  if (!ipaddr.isValid(address)) return address;
  return ipaddr.process(address).toByteArray().slice(0, 8).join('.');
}
