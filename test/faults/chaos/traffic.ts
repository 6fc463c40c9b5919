import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import type { AppProcess } from './app-process.js';
import type { Cluster } from './cluster.js';

const TENANTS = 20;
/** Far beyond any honest answer, even on a loaded machine. */
const PAGE_PATIENCE = 20_000;

/** Keeps storing work through every replica and asking every process for a page, and notes what was acknowledged. */
export function startTraffic({ replicas, all, problems }: Cluster, batch: number) {
  const acknowledged = { dispatches: new Set<string>(), schedules: new Set<string>(), deferredAt: 0, pages: 0 };
  const rolledBack = new Set<string>();
  let serial = 0;
  let running = true;
  onTestFinished(() => void (running = false));
  const newId = () => `job ${serial++}`;

  async function store(replica: AppProcess, turn: number) {
    const dispatch = async (action, name, extra = {}, ids = [newId()]) => {
      const { done } = await replica.do(action, { name, id: ids[0], ids, ...extra });
      if (done) for (const id of ids) acknowledged.dispatches.add(id);
    };
    const [key, sentAt, doomed] = [`tenant ${serial % TENANTS}`, Date.now(), newId()];
    const others = [
      () => dispatch('dispatch', 'slow'),
      () => dispatch('dispatch', 'heeding', { key: newId() }),
      () => dispatch('dispatchInTransaction', 'quick', { commit: true }),
      () => rolledBack.add(doomed) && replica.do('dispatchInTransaction', { name: 'quick', id: doomed }),
      async () => (await replica.do('schedule', { key })).done && acknowledged.schedules.add(key),
      async () =>
        (await replica.do('defer')).done && (acknowledged.deferredAt = Math.max(acknowledged.deferredAt, sentAt)),
    ];
    await Promise.all([
      dispatch('dispatchMany', 'quick', {}, Array.from({ length: batch }, newId)),
      others[turn % others.length](),
    ]);
  }

  async function visit(app: AppProcess) {
    const { uptime } = app;
    const answer = await fetch(`${app.url}/page`, { signal: AbortSignal.timeout(PAGE_PATIENCE) })
      .then((response) => response.text())
      .catch((error) => String(error.cause ?? error));
    if (answer === 'ok') acknowledged.pages++;
    else if (app.uptime === uptime) problems.push(`${app.name} did not answer a request: ${answer}`);
  }

  const repeat = (act) => async (app: AppProcess) => {
    for (let turn = 0; running; turn++) await Promise.all([app.uptime && act(app, turn), sleep(100)]);
  };
  const loops = [...replicas.map(repeat(store)), ...all.map(repeat(visit))];
  return {
    acknowledged,
    rolledBack,
    async stop() {
      running = false;
      await Promise.all(loops);
    },
  };
}
