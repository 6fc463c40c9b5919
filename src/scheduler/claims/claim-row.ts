import { epochMs } from '../../database/sql.js';
import type { Claim } from '../work.js';

type Past = Pick<Claim, 'attempt' | 'crashes' | 'cutOff' | 'scheduledFor' | 'queueJob'>;

/** A claim as a statement returns it. Every column costs both sides time, and most rows have no past. */
export type ClaimRow = Omit<Claim, keyof Past | 'token'> & { past: Past | null };

const NO_PAST: Past = { attempt: 1, crashes: 0, cutOff: false, scheduledFor: null, queueJob: null };

export const CLAIM_ROW = `
  id, name, kind, key, schedule, payload,
  ${epochMs('next_run_at')} AS "dueAt", ${epochMs('started_at')} AS "startedAt",
  CASE WHEN attempt <> 1 OR crashes <> 0 OR cut_off OR scheduled_for IS NOT NULL OR queue_job IS NOT NULL THEN
    json_build_object(
      'attempt', attempt, 'crashes', crashes, 'cutOff', cut_off,
      'scheduledFor', ${epochMs('scheduled_for')}, 'queueJob', queue_job
    )
  END AS past`;

export function toClaim(
  { id, name, kind, key, schedule, payload, dueAt, startedAt, past }: ClaimRow,
  token: string,
): Claim {
  const { attempt, crashes, cutOff, scheduledFor, queueJob } = past ?? NO_PAST;
  return {
    id,
    token,
    name,
    kind,
    key,
    schedule,
    payload,
    dueAt,
    startedAt,
    attempt,
    crashes,
    cutOff,
    scheduledFor,
    queueJob,
  };
}
