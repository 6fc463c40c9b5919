import type { Lane, Line } from '../work.js';
import type { Want } from './claim.store.js';

/** A line with something to start. */
export interface Candidate extends Line {
  lane: Lane;
  dueAt: number;
  /** Its runs in progress in this process. */
  running: number;
  /** Higher for a line that was served more recently. */
  turn: number;
  /** How many more of its runs its executor takes. */
  room: number;
}

/** With more slots than this, the database works on one claim while this process starts the runs of the last. */
const MOST_PER_CLAIM = 1000;

/** Shares the free slots among the lines, so that nothing is claimed that cannot start and no backlog starves another. */
export function shareSlots(candidates: Candidate[], free: Record<Lane, number>): Want[] {
  const wants: Want[] = [];
  const { system = [], declared = [], stored = [] } = Object.groupBy(candidates, ({ lane }) => lane);
  const longestWaiting = declared.sort((a, b) => a.dueAt - b.dueAt).slice(0, Math.max(0, free.declared));
  for (const { name, kind } of [...system, ...longestWaiting]) wants.push({ name, kind, count: 1 });

  let slots = Math.min(free.stored, MOST_PER_CLAIM);
  stored.sort((a, b) => a.running - b.running || a.turn - b.turn);
  for (const [index, { name, kind, room }] of stored.entries()) {
    if (slots <= 0) break;
    const count = Math.min(room, Math.ceil(slots / (stored.length - index)));
    wants.push({ name, kind, count });
    slots -= count;
  }
  return wants;
}
