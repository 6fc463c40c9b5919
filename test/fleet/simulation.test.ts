import { hash } from 'node:crypto';
import { expect, test } from 'vitest';
import { freshStorage, noServer } from '../support/database.js';
import { post, startHead } from './support.js';

const [RUN_CAP, TARGET, STEP] = [3, '2.0.0', 20];

/** Draws that depend on the seed and on who draws, and not on the order in which requests happen to finish. */
function dice(seed: string) {
  let draws = 0;
  return (odds: number) => hash('sha256', `${seed} ${draws++}`, 'buffer').readUInt32BE() / 2 ** 32 < odds;
}

/** A member as the protocol describes one. Its messages wait in `network`, which may lose, repeat or delay them. */
function simulatedMember(install, seed, network, { dies }) {
  const chance = dice(`${seed} ${install.name}`);
  const self: any = { ...install, chance, dies, dead: false, checkInAt: 0, work: undefined, unreported: undefined };
  const send = (path, body, onReply) => network.push({ from: self, path, body, onReply });
  install.answer = (request, response) => {
    if (self.dead || chance(0.15)) return request.socket.destroy();
    // Accepted, and then forgotten.
    if (!chance(0.1)) self.checkInAt = 0;
    return chance(0.1) ? request.socket.destroy() : response.end();
  };

  self.step = (now) => {
    const { work, unreported } = self;
    if (self.dead) return;
    if (work && now >= work.until) self.work = undefined;
    else if (work?.left === 0) {
      self.version = work.order.version ?? self.version;
      [self.work, self.unreported] = [undefined, { orderId: work.order.id, status: 'succeeded' }];
    } else if (work) {
      if (work.started) work.left--;
      send('health-report', { orderId: work.order.id, status: 'running' }, ({ open, expiresInSeconds }) => {
        if (self.work !== work) return;
        Object.assign(work, { started: open, until: now + expiresInSeconds });
        if (open && dies) [self.dead, self.work] = [true, undefined];
      });
    } else if (unreported) {
      send(
        'health-report',
        unreported,
        () => self.unreported === unreported && ((self.unreported = undefined), (self.checkInAt = 0)),
      );
    } else if (now >= self.checkInAt) {
      send('membership/check', { version: self.version, url: self.url }, ({ order, checkInAfterSeconds }) => {
        self.checkInAt = now + checkInAfterSeconds;
        if (order) self.work ??= { order, left: chance(0.5) ? 1 : 3, until: now + 120 };
      });
    }
  };
  return self;
}

test.skipIf(noServer).each([1, 2, 3])(
  'two heads keep the caps and update every healthy install, through lost, doubled and reordered messages (seed %i)',
  async (seed) => {
    const setup = {
      options: freshStorage(),
      fleet: { runCap: RUN_CAP, haltAfter: false, rings: [{ name: 'canary', bake: '5m' }, { name: 'rest' }] },
    };
    const heads = [await startHead(setup), await startHead(setup)];
    const [head] = heads;
    const installs = [
      ...(await head.enroll('c1 c2 c3', { ring: 'canary' })),
      ...(await head.enroll('s1 s2 s3 s4', { server: 'shared' })),
      ...(await head.enroll('p1 p2 p3', { nudgeUrl: null })),
      ...(await head.enroll(8, { backups: true })),
    ];
    let network: any[] = [];
    const outgoing: any[] = [];
    const members = installs.map((install) =>
      simulatedMember(install, seed, outgoing, { dies: ['s2', 'n3'].includes(install.name) }),
    );
    const healthy = members.filter(({ dies }) => !dies);
    await head.fleet.backUpNow(installs.slice(-4).map(({ id }) => id));
    await head.publish(TARGET);

    const faults = { lost: 0, doubled: 0, delayed: 0 };
    const deliver = async ({ from, path, body, onReply }) => {
      const [{ url }, replyIsLost] = [heads[Number(from.chance(0.5))], from.chance(0.1)];
      const reply = await post(`${url}/fleet/v1/${path}`, from.key, body);
      expect(reply.status).toBe(200);
      if (!replyIsLost) onReply(reply);
    };
    let mostOpen = 0;
    const isDone = async () => (await head.fleet.installIds({ version: TARGET })).length === healthy.length;
    for (let now = 0; now < 24 * 3600 && !(await isDone());) {
      for (const member of members) member.step(now);
      const due = [...network, ...outgoing.splice(0)].filter(({ from }) => !(from.chance(0.1) && ++faults.lost));
      network = due.filter(({ from }) => from.chance(0.15) && ++faults.delayed);
      const sent = due.filter((message) => !network.includes(message));
      network.push(...sent.filter(({ from }) => from.chance(0.15) && ++faults.doubled));
      await Promise.all([...sent.map(deliver), ...heads.map(({ scheduler }) => scheduler.runDue())]);
      for (const { idle } of [...heads, ...heads]) await idle();

      const holders = await head.holders();
      mostOpen = Math.max(mostOpen, holders.length);
      expect(new Set(holders).size).toBe(holders.length);
      expect(holders.filter((name) => name.startsWith('s')).length).toBeLessThanOrEqual(1);
      expect(members.filter(({ work }) => work?.started && work.until > now).length).toBeLessThanOrEqual(RUN_CAP);

      // With nobody at work, time goes by in larger steps.
      const step = holders.length + network.length > 0 ? STEP : 7 * STEP;
      for (const { scheduler } of heads) scheduler.skip(`${step}s`);
      now += step;
      // Twenty minutes stand in for the regular six hours.
      for (const member of members) member.checkInAt = Math.min(member.checkInAt, now + 1200);
    }

    expect(mostOpen).toBe(RUN_CAP);
    expect(healthy.filter(({ version }) => version !== TARGET).map(({ name }) => name)).toEqual([]);
    expect(await isDone()).toBe(true);
    expect(Math.min(...Object.values(faults))).toBeGreaterThan(10);
  },
  120_000,
);

test.skipIf(noServer)('the cap holds while two heads race to fill each freed slot', async () => {
  const setup = { real: true, options: { ...freshStorage(), mode: 'cron' }, fleet: { runCap: 4 } };
  const heads = [await startHead(setup), await startHead(setup)];
  const installs = await heads[0].enroll(120);
  // Checked inside each commit, so that no overshoot is too brief to be seen.
  await heads[0].sql(`
    CREATE FUNCTION $schema.count_open() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
      INSERT INTO $schema.open_counts SELECT count(*) FROM $schema.fleet_orders WHERE outcome IS NULL; RETURN NULL;
    END $$;
    CREATE TABLE $schema.open_counts (open integer);
    CREATE TRIGGER counting AFTER INSERT ON $schema.fleet_orders FOR EACH ROW EXECUTE FUNCTION $schema.count_open()`);
  const work: Promise<unknown>[] = [];
  installs.forEach((install, index) => {
    const send = (path, body) => post(`${heads[index % 2].url}/fleet/v1/${path}`, install.key, body);
    install.answer = async (_request, response) => {
      response.end();
      const { order } = await send('membership/check', { version: '1.0.0', url: install.url });
      work.push(send('health-report', { orderId: order.id, status: 'succeeded' }));
    };
  });

  await heads[0].fleet.publishRelease({ version: TARGET });

  await expect.poll(async () => (await heads[0].fleet.installIds({ version: TARGET })).length).toBe(120);
  await Promise.all(work);
  expect(await heads[0].sql('SELECT max(open), count(*) FROM $schema.open_counts')).toEqual([{ max: 4, count: 120 }]);
});
