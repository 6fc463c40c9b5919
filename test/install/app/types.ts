// Compiles only if every entry point has its types, and they are not `any`.
import { LazyCronModule, LazyTask, nextRuns } from 'nestjs-lazy-cron';
import { FleetClient } from 'nestjs-lazy-cron/client';
import { LazyCronDashboardModule } from 'nestjs-lazy-cron/dashboard';
import { FleetModule } from 'nestjs-lazy-cron/fleet';
import { FleetMemberModule } from 'nestjs-lazy-cron/member';
import { LazyCronQueueModule } from 'nestjs-lazy-cron/queue';
import { ManualScheduler } from 'nestjs-lazy-cron/testing';

export const mistakes = () => [
  // @ts-expect-error There is no such mode.
  LazyCronModule.forRoot({ mode: 'off' }),
  // @ts-expect-error A duration has a unit.
  LazyTask({ every: 5 }),
  // @ts-expect-error It returns dates.
  nextRuns({ cron: '@daily' }, { after: new Date(), count: 1 }) satisfies string[],
  // @ts-expect-error There is no such option.
  LazyCronDashboardModule.forRoot({ colour: 'red' }),
  // @ts-expect-error The cap is a number.
  FleetModule.forRoot({ runCap: 'two' }),
  // @ts-expect-error The head's address is missing.
  FleetMemberModule.forRoot({}),
  // @ts-expect-error Here too.
  new FleetClient({}),
  // @ts-expect-error It is a boolean.
  LazyCronQueueModule.forRoot({ worker: 'yes' }),
  // @ts-expect-error A duration has a unit.
  new ManualScheduler().skip(5),
];
