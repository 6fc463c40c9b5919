import { FLEET_SCENARIOS } from './fleet.js';
import { INTERFACE_SCENARIOS } from './interfaces.js';
import { PAGE_SCENARIOS } from './pages.js';
import { PEER_SCENARIOS } from './peers.js';
import { WIDE_SCENARIOS } from './wide.js';

/**
 * A scenario has `trial(servers, contender)`, which resolves with figures by label. A label that ends in `/s)` is
 * better when higher. `rounds` caps its repeats, and `together` runs its contenders at the same time.
 * One with `onRequest` runs only when it is named.
 */
export const SCENARIOS = {
  ...PEER_SCENARIOS,
  ...FLEET_SCENARIOS,
  ...PAGE_SCENARIOS,
  ...INTERFACE_SCENARIOS,
  ...WIDE_SCENARIOS,
};
