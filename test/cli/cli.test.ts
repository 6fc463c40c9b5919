import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { reviewCrontab } from '../../src/admin/crontab-review.js';
import { crontabLine } from '../../src/admin/crontab.js';
import { startApp } from '../support/app.js';
import { COMMAND, commandFor } from '../support/cli.js';
import { freshStorage, noServer, tempFolder } from '../support/database.js';
import { fixture, startProcess } from '../support/process.js';

test('run, list, history, disable and test, as an operator uses them', async () => {
  const cli = commandFor(freshStorage());
  const pass = await cli('run');
  expect(pass.code).toBe(0);
  expect(pass.stdout).toMatch(
    /digest in cli\n.*from the logger\n.*sent 3 mails\nTASK +KEY +OUTCOME.*\ndigest +succeeded/,
  );
  expect((await cli('history', 'digest', '--json')).json()).toMatchObject([
    {
      outcome: 'succeeded',
      output: expect.stringMatching(/^digest in cli\n.*\[Reports\] from the logger\nsent 3 mails\n$/),
    },
  ]);

  await cli('disable', 'close');
  const forced = await cli('test', 'close', '--json');
  expect([forced.code, forced.json()]).toMatchObject([
    1,
    { status: 'failed', message: expect.stringContaining('the ledger is') },
  ]);
  const { stdout } = await cli('list');
  expect(stdout).toMatch(/close +At 03:15 +held +failed .* An operator disabled it\./);
  expect(stdout).toMatch(/digest +Every 1h +waiting +succeeded .* ago +in 59m/);
  expect(forced.output + (await cli('history')).output).not.toContain('\u001B');
}, 120_000);

test('mistakes get a message and exit code 2, and a broken app 3', async () => {
  const cli = commandFor(freshStorage());
  const results = [
    await cli('lsit'),
    await cli('test'),
    await cli('run', '--budget', '60'),
    await cli('list', '--app', 'nope.js'),
  ];
  expect(results).toMatchObject([
    { code: 2, output: expect.stringContaining('Did you mean "list"?') },
    { code: 2, output: expect.stringContaining('<task> is missing') },
    { code: 2, output: expect.stringContaining('budget must be a duration') },
    { code: 2, output: expect.stringContaining('Build the app, or set --app') },
  ]);
  expect(await cli('list', '--app', `${fixture('app.module')}#BareModule`)).toMatchObject({
    code: 3,
    output: expect.stringContaining('does not import LazyCronModule'),
  });
}, 120_000);

test('a command that is given no database does not make itself one', async () => {
  const cwd = tempFolder();
  const cli = commandFor({}, { cwd });
  const refused = { code: 3, output: expect.stringContaining('DATABASE_URL') };
  expect(await cli('run')).toMatchObject(refused);
  expect(await cli('disable', 'digest')).toMatchObject(refused);
  expect(await cli('test', 'digest')).toMatchObject({
    code: 0,
    output: expect.stringMatching(/keeps nothing[^]*"digest" succeeded/),
  });
  expect(existsSync(join(cwd, '.lazy-cron'))).toBe(false);
}, 120_000);

describe.skipIf(noServer)('beside a running app', () => {
  test('S26: two passes that overlap run each task once', async () => {
    const cli = commandFor(freshStorage(), { env: { DIGEST_TAKES: '1500' } });
    const passes = await Promise.all([cli('run', '--json'), cli('run', '--json')]);
    expect(passes.flatMap((pass) => pass.json().ran)).toEqual(['digest']);
  });

  test("the printed crontab line works in cron's environment and zone, and doctor accepts it", async () => {
    const storage = freshStorage();
    const cwd = join(tempFolder(), "it's 100% mine");
    mkdirSync(cwd);
    writeFileSync(join(cwd, '.env'), `OPTIONS='${JSON.stringify(storage)}'\n`);
    const { cron, row } = await startApp({ options: { ...storage, timeZone: 'Asia/Tokyo', resident: false } });
    await cron.setMode('cron');
    const cli = commandFor(storage, { cwd });
    expect(await cli('doctor')).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/heartbeat +problem +.*never ticked/),
    });

    const line = (await cli('crontab', '--env-file', '.env')).stdout;
    execSync(line.replace('* * * * * ', '').replaceAll('\\%', '%'), { env: { TZ: 'America/Lima' }, cwd: '/' });
    expect(readFileSync(join(cwd, 'lazy-cron.log'), 'utf8')).toContain('digest in cli');
    expect((await row('close')).next_run_at.toISOString()).toContain('T18:15');

    writeFileSync(join(cwd, 'crontab'), `${line}\n`);
    const doctor = await cli('doctor', '--crontab', 'crontab', '--json');
    expect(doctor.json().filter(({ check, status }) => check !== 'user' && status !== 'ok')).toEqual([]);
    expect(doctor.code).toBe(0);
  }, 120_000);

  test('work runs what is stored, in cron mode too, and stops cleanly', async () => {
    const storage = freshStorage();
    const cli = commandFor(storage);
    expect((await cli('mode', 'cron')).stdout).toBe('cron');
    const worker = startProcess(COMMAND, {
      args: ['work', '--app', fixture('app.module')],
      env: { OPTIONS: JSON.stringify(storage) },
    });
    await worker.waitFor(/sent 3 mails/);
    const { cron } = await startApp({ options: storage });
    await cron.dispatch('digest');
    await expect
      .poll(async () => (await cron.history()).items)
      .toMatchObject([{ trigger: 'work' }, { trigger: 'work' }]);
    worker.child.kill('SIGTERM');
    expect(await worker.exited).toEqual({ code: 0, signal: null });
  });

  test('migrate --sql changes nothing, and a command that only looks declares nothing', async () => {
    const storage = freshStorage();
    const cli = commandFor(storage);
    expect((await cli('migrate', '--sql')).stdout).toMatch(/^BEGIN;[^]*CREATE TABLE scheduled_tasks[^]*COMMIT;/);
    expect((await cli('migrate')).stdout).toContain('Applied Scheduler');
    expect((await cli('list')).stdout).toMatch(/digest .*The app has not started since it was added/);
    expect(await (await startApp({ options: storage })).row('digest')).toBeUndefined();
  });
});

describe('a crontab line', () => {
  const here = { folder: import.meta.dirname, node: process.execPath, script: COMMAND, args: [], nodeEnv: undefined };
  const good = crontabLine(here);

  test.each([
    [good.replace(`cd ${here.folder}`, 'cd /home/other-site'), 'changes to /home/other-site, which does not exist'],
    [good.replace(`cd ${here.folder}`, 'cd /'), `changes to /, and this app is in ${here.folder}`],
    [good.replace(`cd ${here.folder} && `, ''), 'has no "cd"'],
    [good.replace(here.node, '/opt/old/bin/node'), 'runs /opt/old/bin/node, which does not exist'],
    [good.replace(COMMAND, 'node_modules/.bin/lazy-cron'), 'runs node_modules/.bin/lazy-cron, which does not exist'],
    [`${good}\r`, 'ends in a carriage return'],
    [`${good}\r# as an old Mac saves it`, 'ends in a carriage return'],
    [good.replace(' run ', '\u00A0run '), 'has a non-breaking or other special space'],
    [good.replace('lazy-cron.log', '$(date +%F).log'), 'has a %, at which cron ends the command'],
  ])('is faulted for what is wrong with it (%#)', (line, problem) => {
    expect(reviewCrontab(`# a comment\n${line}\n`, here).problems).toEqual([
      expect.stringContaining(`Line 2 ${problem}`),
    ]);
  });

  test('is found behind a comment that ends in a lone carriage return', () => {
    expect(reviewCrontab(`# a comment\r${good}\r`, here).problems).toEqual([expect.stringContaining('Line 2 ends in')]);
  });

  test("is warned about for relying on cron's PATH and throwing output away, and another app's is left alone", () => {
    const text = `* * * * * cd /elsewhere && npx lazy-cron run\n* * * * * cd "${here.folder}"; npx lazy-cron run >/dev/null 2>&1\n`;
    expect(reviewCrontab(text, here)).toMatchObject({
      problems: [],
      warnings: [expect.stringContaining('PATH'), expect.stringContaining('away')],
    });
  });
});
