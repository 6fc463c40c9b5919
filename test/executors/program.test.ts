import { expect, test, vi } from 'vitest';
import { startApp } from '../support/app.js';
import { freshStorage, tempFolder } from '../support/database.js';
import { startReplica } from '../support/replica.js';
import { isAlive } from './setup.js';

async function run(exec, options = {}) {
  const { cron } = await startApp({ tasks: [[{ name: 'program', exec, ...options }]] });
  return cron.runNow('program') as any;
}

test('arguments stay text, with or without a shell', async () => {
  const args = ['%s|', '$(id)', 'a b; c', '*'];
  expect(await run({ command: 'printf', args })).toMatchObject({ status: 'succeeded', output: '$(id)|a b; c|*|' });
  expect(await run({ command: 'true && printf', args, shell: true })).toMatchObject({ output: '$(id)|a b; c|*|' });
});

test('it gets its folder, environment and payload', async () => {
  const cwd = tempFolder();
  const exec = { command: 'echo "$PWD $GREETING $LAZY_CRON_KEY $(cat)"', shell: true, cwd, env: { GREETING: 'hi' } };
  const { cron } = await startApp({ tasks: [[{ name: 'program', exec }]] });
  await cron.dispatch('program', { id: 1 }, { key: 'k' });
  await expect.poll(async () => (await cron.history()).items).toMatchObject([{ output: `${cwd} hi k {"id":1}\n` }]);
});

test('a failure has its exit code and output, or why it could not start', async () => {
  expect(await run({ command: 'echo oops >&2; exit 3', shell: true })).toMatchObject({
    status: 'failed',
    error: { exitCode: 3 },
    message: expect.stringContaining('exited with code 3.'),
    output: 'oops\n',
  });
  expect((await run({ command: 'ls -l' })).message).toContain(
    'could not be started (ENOENT). Put its arguments in args',
  );
  expect((await run({ command: 'ls', cwd: '/no/such/folder' })).message).toContain(
    'exec.cwd /no/such/folder does not exist',
  );
  expect((await run({ command: 'ls', user: 'no-such-user' })).message).toContain('"no-such-user" does not exist');
});

test('a timeout ends the whole process group, even one that ignores SIGTERM', async () => {
  const { outcome, output } = await run(
    { command: `trap '' TERM; sleep 60 & echo $$ $!; wait`, shell: true },
    { timeout: '1s' },
  );
  expect(outcome).toBe('timed_out');
  await expect.poll(() => output.trim().split(' ').map(isAlive)).toEqual([false, false]);
});

test.skipIf(process.getuid?.() !== 0)("another user does not get the app's environment", async () => {
  vi.stubEnv('APP_SECRET', 'hunter2');
  const { output } = await run({ command: 'id -un; echo "[$APP_SECRET]"', shell: true, user: 'nobody', cwd: '/' });
  expect(output).toBe('nobody\n[]\n');
});

test('a program does not outlive an app that is killed', async () => {
  const exec = { command: 'sleep 60 & echo "child $!"; wait', shell: true };
  const replica = await startReplica({ options: freshStorage(), tasks: [{ name: 'program', every: '1h', exec }] });
  const [, pid] = await replica.waitFor(/^child (\d+)/);
  expect(isAlive(pid)).toBe(true);
  replica.child.kill('SIGKILL');
  await expect.poll(() => isAlive(pid)).toBe(false);
});
