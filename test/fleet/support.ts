import { Fleet, FleetModule } from 'nestjs-lazy-cron/fleet';
import { Background } from '../../src/fleet/background.service.js';
import { Outbox } from '../../src/notify/outbox.service.js';
import { startApp, startManualApp } from '../support/app.js';
import { startHttp } from '../support/http.js';

export async function post(url, key, body) {
  const headers = { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) };
  const response = await fetch(url, { method: 'POST', headers, body: JSON.stringify(body) });
  return { status: response.status, headers: response.headers, ...((await response.json()) as any) };
}

/**
 * A head on a manual clock, or with `real: true` on the real one, and a server that stands in for all of its members.
 * `fleet` holds the options of `FleetModule`. Probes are off unless `probes` is set.
 */
export async function startHead({ fleet: given = {}, real = false, probes = false, options = {}, ...setup }: any = {}) {
  const notices: any[] = [];
  const alerts = { hook: (message) => void notices.push(...message.notices) };
  const imports = [
    FleetModule.forRoot({ allowAddresses: ['127.0.0.0/8'], alerts, ...given }),
    ...(setup.imports ?? []),
  ];
  const tasks = { 'fleet:probe': { enabled: probes }, ...options.tasks };
  const start: any = real ? startApp : startManualApp;
  const started = await start({ ...setup, imports, options: { ...options, tasks } });
  const fleet: Fleet = started.app.get(Fleet);
  const base = started.url + (setup.prefix ?? '');

  const members = new Map<string, any>();
  /** The names of the installs that were nudged, in order. */
  const nudged: string[] = [];
  const site = await startHttp((request, response) => {
    const member = members.get(request.url.split('/')[1]);
    if (request.method === 'POST') nudged.push(member.name);
    return member.answer(request, response);
  });

  /** Resolves when nudges, and whatever else follows a commit, are done. */
  const idle = () => started.app.get(Background).idle();
  const send = async (path, key, body) => {
    const reply = await post(`${base}/fleet/v1/${path}`, key, body);
    if (!real) await idle();
    return reply;
  };

  function member(name, { id, key }, version) {
    const self = {
      id,
      key,
      name,
      version,
      url: `${site.url}/${name}`,
      answer: (_request, response) => response.end(),
      checkIn: (extra = {}) => send('membership/check', self.key, { version: self.version, url: self.url, ...extra }),
      report: (orderId, status, extra = {}) => send('health-report', self.key, { orderId, status, ...extra }),
      /** Checks in, and says that the order is running. */
      async pickUp() {
        const { order } = await self.checkIn();
        if (!(await self.report(order.id, 'running')).open) throw new Error(`The order of ${name} is not open.`);
        return order;
      },
      /** Carries out its open order. */
      async work(status = 'succeeded') {
        const order = await self.pickUp();
        if (status === 'succeeded') self.version = order.version ?? self.version;
        await self.report(order.id, status);
        return order;
      },
    };
    members.set(name, self);
    return self;
  }

  const describe = (name, extra) => ({ name, url: `${site.url}/${name}`, version: '1.0.0', backups: false, ...extra });

  /** Installs named a, b, c and so on, or by number, at 1.0.0 and with backups off. */
  async function enroll(names: string | number, extra: any = {}): Promise<ReturnType<typeof member>[]> {
    const all = typeof names === 'string' ? names.split(' ') : Array.from({ length: names }, (_, i) => `n${i}`);
    const enrolled = await fleet.enrollMany(all.map((name) => describe(name, extra)));
    return all.map((name, index) => member(name, enrolled[index], extra.version ?? '1.0.0'));
  }

  return {
    ...started,
    fleet,
    site,
    nudged,
    idle,
    send,
    enroll,
    async publish(version, extra = {}) {
      await fleet.publishRelease({ version, ...extra });
      await idle();
    },
    /** Moves the clock a minute at a time, and lets the nudges of each tick end before the next. */
    async pass(minutes: number) {
      for (let minute = 0; minute < minutes; minute++) {
        await started.scheduler.advance('1m');
        await idle();
      }
    },
    /** Moves the clock with the head up, and runs only the last tick. */
    async leap(duration) {
      started.scheduler.skip(duration);
      await started.sql('UPDATE $schema.fleet_state SET active_at = $now');
      await started.scheduler.runDue();
      await idle();
    },
    /** The names of the installs that hold a slot. */
    async holders() {
      const rows = await started.sql(`
        SELECT name FROM $schema.fleet_orders JOIN $schema.member_installs i ON i.id = install_id
        WHERE outcome IS NULL ORDER BY name`);
      return rows.map(({ name }) => name);
    },
    /** All that has been delivered, as `level kind`. */
    async alerted(kind = /./) {
      await idle();
      await started.app.get(Outbox).flush();
      return notices.filter((notice) => kind.test(notice.kind)).map(({ level, kind }) => `${level} ${kind}`);
    },
    notices,
  };
}
