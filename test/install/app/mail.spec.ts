// Runs under the app's own Vitest or Jest, which gives it `test` and `expect`. Under Jest, `vi` is renamed.
import { Test } from '@nestjs/testing';
import { ManualScheduler } from 'nestjs-lazy-cron/testing';
import { AppModule } from './app.module.js';
import { Mail } from './mail.js';

const builder = () => Test.createTestingModule({ imports: [AppModule] });

afterEach(() => void vi.useRealTimers());

test('under fake timers a service dispatches before and after boot, no task runs, and the app closes', async () => {
  vi.useFakeTimers();
  const module = await builder().compile();
  expect(await module.get(Mail).welcome('a@example.com')).toMatchObject({ deduplicated: false });
  const app = await module.createNestApplication().init();
  expect(await app.get(Mail).welcome('b@example.com')).toMatchObject({ deduplicated: false });
  vi.runAllTimers();
  expect(app.get(Mail).sent).toEqual([]);
  await app.close();
});

test('the manual scheduler runs what is due', async () => {
  const scheduler = new ManualScheduler({ now: '2027-03-01T00:00Z' });
  const module = await (await scheduler.attach(builder()).compile()).init();
  await module.get(Mail).welcome('a@example.com');
  await scheduler.advance('2d');
  expect(module.get(Mail).sent).toEqual(['a@example.com', 'digest', 'digest']);
  await module.close();
});
