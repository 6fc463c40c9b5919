import { Injectable, Module } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import { daily, LazyCron, LazyCronModule, LazyTask, monthly } from 'nestjs-lazy-cron';
import { ManualScheduler } from 'nestjs-lazy-cron/testing';
import { expect, onTestFinished, test } from 'vitest';

@Injectable()
class Billing {
  constructor(private readonly cron: LazyCron) {}

  @LazyTask({ name: 'digest', cron: daily('08:00') })
  digest() {}

  @LazyTask({ name: 'close', cron: monthly('last', '23:30') })
  close() {
    return this.cron.dispatch('remind', { invoice: 7 }, { delay: '10m' });
  }

  @LazyTask({ name: 'remind' })
  remind() {}
}

@Module({
  imports: [LazyCronModule.forRoot({ timeZone: 'UTC', database: { url: 'postgres://127.0.0.1:1/production' } })],
  providers: [Billing],
})
class AppModule {}

test("a month passes with no server and no sleep, whatever database the app's options name", async () => {
  const scheduler = new ManualScheduler({ now: '2027-01-01T00:00Z' });
  const module = await scheduler.attach(Test.createTestingModule({ imports: [AppModule] })).compile();
  await module.init();
  onTestFinished(() => module.close());

  const runs = await scheduler.advance('31d');
  expect(runs.filter(({ name }) => name === 'digest')).toHaveLength(31);
  expect(runs.slice(-2)).toMatchObject([
    { name: 'close', startedAt: new Date('2027-01-31T23:30Z') },
    { name: 'remind', startedAt: new Date('2027-01-31T23:40Z'), payload: { invoice: 7 } },
  ]);
  expect(scheduler.now).toEqual(new Date('2027-02-01T00:00Z'));
  await expect(scheduler.advanceTo('2027-01-01')).rejects.toThrow('the clock cannot go back');
});
