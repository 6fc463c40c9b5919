import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { startHttp } from '../../support/http.js';
import type { Cluster } from './cluster.js';

const INSTALLS = 12;

/** Counts the open orders as each is made, in the transaction that makes it, so that no overshoot is too brief to see. */
const WITNESS = `
  CREATE TABLE witness (open integer, of_install integer);
  CREATE FUNCTION witness() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN
    INSERT INTO public.witness SELECT count(*), count(*) FILTER (WHERE install_id = NEW.install_id)
    FROM head.fleet_orders WHERE outcome IS NULL;
    RETURN NULL;
  END';
  CREATE TRIGGER witness AFTER INSERT ON head.fleet_orders FOR EACH ROW EXECUTE FUNCTION witness()`;

/** Members that check in only when nudged, and an operator who publishes again whenever all have the last release. */
export async function startMembers({ heads, sql }: Cluster) {
  const seen = { working: 0, mostWorking: 0, updates: [] as string[], reported: [] as string[], releases: 0 };
  let [alive, publishing, turn] = [true, true, 0];
  onTestFinished(() => void (alive = false));
  await sql(WITNESS);

  /** Repeats a message, to each head in turn, until it is answered. */
  async function send({ key }, path, body) {
    for (let index = turn++; alive; index++) {
      try {
        return await heads[index % heads.length].post(
          `fleet/v1/${path}`,
          body,
          { authorization: `Bearer ${key}` },
          2000,
        );
      } catch {
        await sleep(100);
      }
    }
    return {};
  }

  async function checkIn(member) {
    const { order } = await send(member, 'membership/check', { version: member.version, url: member.url });
    const report = (status) => send(member, 'health-report', { orderId: order.id, status, runner: member.id });
    if (!order || !(await report('running')).open) return;
    seen.mostWorking = Math.max(seen.mostWorking, ++seen.working);
    seen.updates.push(`${member.url} ${order.version}`);
    await sleep(100);
    member.version = order.version;
    seen.working--;
    // Any message may arrive twice: this one reaches both heads at once.
    await Promise.all([report('succeeded'), report('succeeded')]);
    seen.reported.push(order.id);
  }

  const site = await startHttp((request, response) => {
    const member = members[request.url.split('/')[1]];
    member.busy = member.busy.then(() => checkIn(member));
    response.end();
  });
  const installs = Array.from({ length: INSTALLS }, (_, index) => {
    return { name: `site ${index}`, url: `${site.url}/${index}`, version: '1.0.0', backups: false };
  });
  const { result } = await heads[0].do('enroll', { installs }, 60_000);
  const members = installs.map((install, index) => ({ ...install, ...result[index], busy: Promise.resolve() }));

  const latest = () => `1.0.${seen.releases}`;
  const behind = () => members.filter(({ version }) => version !== latest()).map(({ name }) => name);
  const operator = (async () => {
    while (alive && publishing) {
      if (behind().length === 0) {
        seen.releases++;
        while (alive && !(await heads[turn++ % heads.length].do('publish', { version: latest() }, 2000)).done)
          await sleep(100);
      }
      await sleep(50);
    }
  })();

  return {
    seen,
    behind,
    idle: () => Promise.all(members.map(({ busy }) => busy)),
    async stopPublishing() {
      publishing = false;
      await operator;
    },
  };
}
