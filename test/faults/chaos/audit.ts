import { readFileSync } from 'node:fs';
import type { Cluster } from './cluster.js';

const CUT_OFF = ['crashed', 'interrupted'];

/** Sets what the runs noted themselves against what the scheduler recorded. Each list of faults should be empty. */
export async function auditRuns({ journal, sql }: Cluster, { acknowledged, rolledBack }) {
  const entries = readFileSync(journal, 'utf8')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  const { start: starts = [], end: ends = [] } = Object.groupBy(entries, ({ event }) => event);
  const history = await sql(`
    SELECT name, key, outcome, trigger, attempt, error, output::json AS author, split_part(host, ':', 2)::int AS pid
    FROM replica.task_runs`);
  const ended = new Set(ends.map(({ pid, run }) => `${pid} ${run}`));
  const successes = history.filter(({ outcome }) => outcome === 'succeeded');
  const done = Map.groupBy(successes, ({ author }) => author?.occurrence);
  const cutOff = history.filter(({ outcome }) => CUT_OFF.includes(outcome));

  return {
    figures: {
      runs: starts.length,
      acknowledged: acknowledged.dispatches.size,
      cutOff: cutOff.length,
      throughQueue: history.filter(({ trigger }) => trigger === 'queue').length,
    },
    faults: {
      lost: [...acknowledged.dispatches].filter((id) => !done.has(id)),
      lostDeferral: starts.some(({ name, at }) => name === 'deferred' && at >= acknowledged.deferredAt)
        ? []
        : ['deferred'],
      ranAfterRollback: starts.filter(({ occurrence }) => rolledBack.has(occurrence)),
      startedTwice: startedTwice(starts, cutOff),
      succeededTwice: [...done.values()].filter((records) => records.length > 1),
      succeededUnfinished: successes.filter(({ author }) => !ended.has(`${author?.pid} ${author?.run}`)),
      staleResults: history.filter(
        ({ author, pid, attempt }) => author && (author.pid !== pid || author.attempt !== attempt),
      ),
      failed: history.filter(({ outcome }) => outcome !== 'succeeded' && !CUT_OFF.includes(outcome)),
    },
  };
}

/** Occurrences with two starts that history does not show as cut off. Each such record excuses one start. */
function startedTwice(starts, cutOff) {
  const identity = ({ name, key, pid, attempt }) => `${name} ${key} ${pid} ${attempt}`;
  const excuses = Map.groupBy(cutOff, identity);
  return [...Map.groupBy(starts, ({ occurrence }: any) => occurrence).values()].filter((all: any[]) => {
    let surplus = all.length - 1;
    for (const start of all.toSorted((a, b) => a.attempt - b.attempt || a.at - b.at)) {
      if (surplus > 0 && excuses.get(identity(start))?.pop()) surplus--;
    }
    return surplus > 0;
  });
}

/** The same for the fleet. */
export async function auditFleet({ sql }: Cluster, { updates, reported, mostWorking, releases }, runCap) {
  const [{ open, ofInstall }] = await sql('SELECT max(open) AS open, max(of_install) AS "ofInstall" FROM witness');
  const succeeded = new Set(
    (await sql(`SELECT id FROM head.fleet_orders WHERE outcome = 'succeeded'`)).map(({ id }) => id),
  );
  return {
    figures: { releases, updates: updates.length, mostOpen: open },
    faults: {
      overCap: [open, mostWorking].filter((count) => count > runCap),
      twoOrdersOfOneInstall: ofInstall > 1 ? [ofInstall] : [],
      updatedTwice: updates.filter((update, index) => updates.indexOf(update) < index),
      lostReports: reported.filter((id) => !succeeded.has(id)),
    },
  };
}
