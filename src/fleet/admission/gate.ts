import type { FleetSettings } from '../fleet.options.js';
import type { Release } from '../releases/release.js';
import type { Order } from './order.js';

export type GateName =
  | 'status'
  | 'license'
  | 'auto-update'
  | 'accepts'
  | 'version'
  | 'release'
  | 'pin'
  | 'rollout'
  | 'ring'
  | 'attempts'
  | 'window'
  | 'backups'
  | 'slot'
  | 'backoff'
  | 'reachable'
  | 'open-order'
  | 'mode'
  | 'server-cap'
  | 'run-cap';

/** One condition for getting an order. */
export interface Gate {
  name: GateName;
  /** When it opens by itself: `-Infinity` if it is open, `Infinity` if time alone will not open it. */
  opensAt: number;
  /** The state of things, in plain words. A function, since admission never asks. */
  says: () => string;
}

/** All that a decision depends on besides the install. */
export interface Situation {
  now: number;
  settings: FleetSettings;
  siteZone: string;
  disabled: boolean;
  runCap: number;
  /** Every release, lowest version first. */
  catalog: readonly Release[];
  open: readonly Order[];
}

export function gate(name: GateName, passes: boolean, says: () => string, until = Infinity): Gate {
  return { name, opensAt: passes ? -Infinity : until, says };
}

export function opensAt(gates: readonly Gate[]): number {
  return gates.reduce((latest, each) => Math.max(latest, each.opensAt), -Infinity);
}

export function allOpen(gates: readonly Gate[]): boolean {
  return opensAt(gates) === -Infinity;
}
