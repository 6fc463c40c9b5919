import { hostname } from 'node:os';
import { parseSchedule, type Schedule } from '../calendar/schedule.js';
import type { Task } from '../tasks/task.js';

/** What a row of `scheduled_tasks` is: a declared task, a stored schedule, a one-off, or one replica's own copy. */
export type Kind = 'declared' | 'schedule' | 'once' | `process:${string}`;

/** Each lane has its own slots, so that a backlog in one never delays another. */
export type Lane = 'declared' | 'stored' | 'system';

/** The rows of one kind for one task, which come due in order. */
export interface Line {
  name: string;
  kind: Kind;
}

/** A row that this process holds the lease on. Times are epoch milliseconds by the database's clock. */
export interface Claim extends Line {
  id: number;
  token: string;
  key: string | null;
  /** JSON. */
  schedule: string | null;
  /** JSON. */
  payload: string | null;
  attempt: number;
  crashes: number;
  /** When this attempt was due. */
  dueAt: number;
  /** When the occurrence was due, if this is a retry. */
  scheduledFor: number | null;
  startedAt: number;
  /** The row was taken over from a run that never ended. That run is to be recorded, and nothing started. */
  cutOff: boolean;
  /** The queue job that it was waiting for, when its time to be picked up ran out. */
  queueJob: string | null;
}

/** This process, as history and the heartbeat name it. */
export const HOST = `${hostname()}:${process.pid}`;

export function isStored(kind: Kind): boolean {
  return kind === 'once' || kind === 'schedule';
}

export function laneOf(task: Task, kind: Kind): Lane {
  if (isStored(kind)) return 'stored';
  return task.system ? 'system' : 'declared';
}

export function scheduleOf(row: { schedule: string | null }): Schedule | null {
  return row.schedule === null ? null : parseSchedule(row.schedule);
}

/** An instant as a statement takes it: "never" is NULL. */
export function orNull(instant: number): number | null {
  return Number.isFinite(instant) ? instant : null;
}

export function lineKey(name: string, kind: Kind): string {
  return `${kind} ${name}`;
}
