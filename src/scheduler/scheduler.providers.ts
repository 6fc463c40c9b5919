import { ClaimStore } from './claims/claim.store.js';
import { Claimer } from './claims/claimer.service.js';
import { CompletionStore } from './claims/completion.store.js';
import { Leases } from './claims/leases.service.js';
import { Slots } from './claims/slots.service.js';
import { Declarations } from './declared/declarations.service.js';
import { KnownTasks } from './declared/known-tasks.service.js';
import { RecurringStore } from './declared/recurring.store.js';
import { TaskControls } from './declared/task-controls.service.js';
import { TaskStore } from './declared/task.store.js';
import { DueBoard } from './due/due-board.service.js';
import { DueStore } from './due/due.store.js';
import { Heartbeat } from './heartbeat.service.js';
import { HistoryStore } from './history/history.store.js';
import { Housekeeping } from './history/housekeeping.service.js';
import { RetentionStore } from './history/retention.store.js';
import { LazyCron } from './lazy-cron.service.js';
import { Lifecycle } from './lifecycle.service.js';
import { OutageLog } from './outage-log.service.js';
import { Runner } from './runner.service.js';
import { OutputDelivery } from './runs/output-delivery.service.js';
import { Performer } from './runs/performer.service.js';
import { Pings } from './runs/pings.service.js';
import { RunHooks } from './runs/run-hooks.service.js';
import { Runs } from './runs/runs.service.js';
import { SchedulerEvents } from './scheduler-events.service.js';
import { CallerTransaction } from './stored/caller-transaction.service.js';
import { Dispatcher } from './stored/dispatcher.service.js';
import { OneOffStore } from './stored/one-off.store.js';
import { Schedules } from './stored/schedules.service.js';
import { StoredWorkStore } from './stored/stored-work.store.js';
import { OpenPasses } from './triggers/open-passes.service.js';
import { ResidentTimer } from './triggers/resident-timer.service.js';
import { Traffic } from './triggers/traffic.service.js';

export const SCHEDULER_PROVIDERS = [
  CallerTransaction,
  ClaimStore,
  Claimer,
  CompletionStore,
  Declarations,
  Dispatcher,
  DueBoard,
  OpenPasses,
  DueStore,
  Heartbeat,
  HistoryStore,
  Housekeeping,
  KnownTasks,
  LazyCron,
  Leases,
  Lifecycle,
  OneOffStore,
  OutageLog,
  Performer,
  Pings,
  OutputDelivery,

  RecurringStore,
  ResidentTimer,
  RetentionStore,
  RunHooks,
  Runner,
  Runs,
  SchedulerEvents,
  Schedules,
  Slots,
  StoredWorkStore,
  TaskControls,
  TaskStore,
  Traffic,
];
