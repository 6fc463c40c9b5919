import { Controller, Inject, Injectable, Module, Scope } from '@nestjs/common';
import { REQUEST } from '@nestjs/core';
import { Test } from '@nestjs/testing';
import { LazyCron, LazyCronModule, LazyTask } from 'nestjs-lazy-cron';
import { defer } from 'rxjs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { startApp, startManualApp } from '../support/app.js';
import { freshStorage, noServer, serverUrl } from '../support/database.js';
import { startProxy } from '../support/proxy.js';

const ranBy = async (setup) => (await (await startManualApp(setup)).cron.run()).ran.sort();

function providerWith(options) {
  @Injectable()
  class Jobs {
    @LazyTask(options)
    run() {}
  }
  return Jobs;
}

describe('@LazyTask', () => {
  test('works on providers of every kind, controllers, static, inherited and wrapped methods', async () => {
    const calls: string[] = [];
    const Wrap = (): MethodDecorator => (_target, _key, descriptor: any) => {
      const inner = descriptor.value;
      descriptor.value = function (...args) {
        calls.push('wrapper');
        return inner.apply(this, args);
      };
    };
    class Base {
      @LazyTask({ every: '1h' })
      inherited() {}
    }
    @Injectable()
    class Child extends Base {
      @Wrap()
      @LazyTask({ every: '1h' })
      wrapped() {}
      @LazyTask({ every: '1h' })
      static onClass() {}
      @LazyTask({ every: '1h' })
      stream() {
        return defer(async () => calls.push('subscribed'));
      }
      get costly() {
        throw new Error('a getter was read');
      }
    }
    class Made extends Base {}
    class Given extends Base {}
    @Controller()
    class Pages extends Base {}
    @Module({ providers: [Child] })
    class Second {}

    const providers = [
      Child,
      { provide: 'alias', useExisting: Child },
      { provide: 'made', useFactory: () => new Made() },
      { provide: 'given', useValue: new Given() },
      { provide: 'bare', useValue: Object.create(null) },
    ];
    expect(await ranBy({ providers, controllers: [Pages], imports: [Second] })).toEqual([
      'Child.inherited',
      'Child.onClass',
      'Child.stream',
      'Child.wrapped',
      'Given.inherited',
      'Made.inherited',
      'Pages.inherited',
    ]);
    expect(calls.sort()).toEqual(['subscribed', 'wrapper']);
  });

  test('S2: a provider that depends on a request-scoped one gets a fresh scope for each run', async () => {
    const scopes: any[] = [];
    @Injectable({ scope: Scope.REQUEST })
    class UnitOfWork {
      constructor(@Inject(REQUEST) readonly request) {}
    }
    @Injectable()
    class Jobs {
      constructor(private readonly work: UnitOfWork) {}
      @LazyTask({ name: 'scoped', every: '1h' })
      run() {
        scopes.push(this.work);
      }
    }
    @Module({ providers: [UnitOfWork, Jobs] })
    class Feature {}
    await (await startManualApp({ imports: [Feature] })).scheduler.advance('1h');
    expect(new Set(scopes).size).toBe(2);
    expect(scopes[0].request.taskRun.name).toBe('scoped');
  });

  test('S4: two on one method both apply, and two with one name fail boot naming both places', async () => {
    @Injectable()
    class Twice {
      @LazyTask({ name: 'a', every: '1h' })
      @LazyTask({ name: 'b', every: '2h' })
      both() {}
    }
    expect(await ranBy({ providers: [Twice] })).toEqual(['a', 'b']);
    await expect(startApp({ providers: [Twice, providerWith({ name: 'a' })] })).rejects.toThrow(
      'Two tasks are named "a": Twice.both in RootTestModule and Jobs.run in RootTestModule.',
    );
  });

  test('S5: an undefined schedule fails boot and points to tasks, which then supplies it', async () => {
    const providers = [providerWith({ name: 'job', cron: undefined })];
    await expect(startApp({ providers })).rejects.toThrow(
      /Task "job": cron is undefined.*tasks: \{ 'job': \{ cron \} \}/,
    );
    expect(await ranBy({ providers, options: { tasks: { job: { every: '1h', timeout: undefined } } } })).toEqual([
      'job',
    ]);
  });

  test('S6: a disabled task with a broken schedule boots', async () => {
    expect(await ranBy({ providers: [providerWith({ cron: '*/0 * * * *', enabled: false })] })).toEqual([]);
  });

  test.each([
    [{ cron: '0 0 1 0 *' }, 'cron must be a cron expression (its month field is wrong)'],
    [{ cron: '0 0 30 2 *' }, 'cron must be a cron expression (its day-of-month field never falls in its months'],
    [{ cron: '' }, 'cron must be a cron expression (it needs five or six fields)'],
    [{ every: 60 }, "every must be a duration with a unit from ms to weeks, such as '90s', '15m' or '7d', got 60"],
    [{ every: '1h', cron: '@daily' }, 'takes every or cron, not both'],
    [{ every: '1d', minHour: 24 }, 'minHour must be 0-23, got 24'],
    [{ every: '1d', timezone: 'UTC' }, 'unknown option "timezone". Did you mean "timeZone"?'],
    [{ every: '1d', timeZone: 'Mars/Olympus' }, 'timeZone must be a time zone'],
    [{ retry: { attempts: 0 } }, 'retry.attempts must be at least 1, got 0'],
    [{ between: ['9:00', '10:00'], unlessBetween: ['8:00', '11:00'] }, 'unlessBetween covers all of between'],
  ])('S10: %j is refused, naming the task and the field', async (options, message) => {
    await expect(startApp({ providers: [providerWith({ name: 'job', ...options })] })).rejects.toThrow(
      `Task "job": ${message}`,
    );
  });
});

describe('the module', () => {
  test('S3: importing it twice fails boot, and says why', async () => {
    @Module({ imports: [LazyCronModule.forRoot()] })
    class Feature {}
    await expect(startApp({ imports: [Feature] })).rejects.toThrow('LazyCronModule.forRoot() is imported twice');
  });

  test.each([
    [{ concurency: 2 }, 'unknown option "concurency". Did you mean "concurrency"?'],
    [{ lease: 30 }, 'lease must be a duration'],
    [{ mode: 'off' }, "mode must be 'auto' or 'cron' or 'disabled', got 'off'"],
    [{ gate: { exlude: [] } }, 'gate has an unknown option "exlude". Did you mean "exclude"?'],
    [{ database: { url: 'x', pool: 3 } }, 'database has an unknown option "pool".'],
    [{ schema: 'a"; DROP' }, 'schema must be up to 63 lower-case letters'],
    [{ tick: { secret: 'short' } }, /tick.secret must have at least 16 characters$/],
    [{ tasks: { typo: {} } }, 'the tasks option names "typo", but there is no such task.'],
  ])('%j fails boot', async (options, message) => {
    await expect(startApp({ options })).rejects.toThrow(message);
  });

  test('forRootAsync takes its options from other providers', async () => {
    @Module({ providers: [{ provide: 'EVERY', useValue: '1h' }], exports: ['EVERY'] })
    class Config {}
    const storage = freshStorage();
    const module = await Test.createTestingModule({
      imports: [
        LazyCronModule.forRootAsync({
          imports: [Config],
          inject: ['EVERY'],
          useFactory: async (every) => ({ ...storage, tasks: { job: { every } } }),
        }),
      ],
      providers: [providerWith({ name: 'job' })],
    }).compile();
    onTestFinished(() => module.close());
    await module.init();
    expect((await module.get(LazyCron).run()).ran).toEqual(['job']);
  });

  test('S30: LAZY_CRON_MODE overrides the option, as typed; a wrong one lists the modes; an empty one is unset', async () => {
    onTestFinished(() => void vi.unstubAllEnvs());
    const logFor = async (value) => {
      vi.stubEnv('LAZY_CRON_MODE', value);
      return (await startApp({ options: { mode: 'disabled' } })).logs.join('\n');
    };
    expect(await logFor(' Cron ')).toContain('mode cron (pinned by LAZY_CRON_MODE)');
    expect(await logFor('')).toContain('mode disabled (pinned by the mode option)');
    await expect(logFor('off')).rejects.toThrow("LAZY_CRON_MODE: must be 'auto' or 'cron' or 'disabled', got 'off'");
  });

  test.skipIf(noServer)(
    'boot costs the same statements for 2 tasks as for 200, and repeating register() costs none',
    async () => {
      const proxy = await startProxy(serverUrl);
      onTestFinished(proxy.close);
      const bootCost = async (count) => {
        const options = { ...freshStorage(), database: { url: proxy.url }, resident: false };
        const tasks = Array.from({ length: count }, (_, index) => [{ name: `task${index}`, every: '1h' }]);
        await (await startApp({ options, tasks })).close();
        const before = proxy.statements;
        const { cron, close } = await startApp({ options, tasks });
        for (const [task] of tasks) cron.register(task, () => {});
        await close();
        return proxy.statements - before;
      };
      expect(await bootCost(200)).toBe(await bootCost(2));
    },
  );

  test('a task that is registered after boot runs', async () => {
    const { cron, outcomes } = await startApp();
    cron.register({ name: 'late', every: '1h' }, () => {});
    await expect.poll(() => outcomes('late')).toEqual(['succeeded']);
  });
});
