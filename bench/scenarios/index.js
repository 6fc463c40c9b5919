import { OWN_SCENARIOS } from './alone.js';
import { FLEET_SCENARIOS } from './fleet.js';
import { PAGE_SCENARIOS } from './pages.js';
import { PEER_SCENARIOS } from './peers.js';

/**
 * A scenario has `trial(servers, contender)`, which resolves with figures by label. A label that ends in `/s)` is
 * better when higher. `rounds` caps its repeats, and `together` runs its contenders at the same time.
 * One with `onRequest` runs only when it is named.
 */
export const SCENARIOS = { ...PEER_SCENARIOS, ...FLEET_SCENARIOS, ...PAGE_SCENARIOS, ...OWN_SCENARIOS };
