import { Injectable } from '@nestjs/common';
import { ConflictError } from '../../common/errors.js';
import { Broadcast } from '../../database/broadcast.service.js';
import { Database } from '../../database/database.service.js';
import type { Sql } from '../../database/sql.js';
import { LazyCron } from '../../scheduler/lazy-cron.service.js';
import { Lifecycle } from '../../scheduler/lifecycle.service.js';
import { Runner } from '../../scheduler/runner.service.js';
import { SchedulerEvents } from '../../scheduler/scheduler-events.service.js';
import { isStored, type Kind } from '../../scheduler/work.js';
import { pack, unpack } from './channel.js';
import type { ParentApi } from './contract.js';

interface OpenTransaction {
  sql: Promise<Sql>;
  end(commit: boolean): Promise<void>;
}

/** Does for pool workers what needs the database. */
@Injectable()
export class ParentServices {
  constructor(
    private readonly database: Database,
    private readonly broadcast: Broadcast,
    private readonly runner: Runner,
    private readonly cron: LazyCron,
    private readonly lifecycle: Lifecycle,
    private readonly events: SchedulerEvents,
  ) {}

  /** For one worker. What it leaves uncommitted is rolled back once `gone` resolves. */
  for(gone: Promise<unknown>): ParentApi {
    const transactions = new Map<number, OpenTransaction>();
    void gone.then(() => transactions.forEach((transaction) => void transaction.end(false)));
    return {
      query: async (statement, values, id) =>
        (id ? await transactions.get(id)!.sql : this.database).query(statement, values),
      begin: async (id) => void (await transactions.getOrInsert(id, this.begin()).sql),
      end: (id, commit) =>
        transactions
          .get(id)!
          .end(commit)
          .finally(() => transactions.delete(id)),
      due: (name, kind, at) => {
        this.runner.announce({ name, kind: kind as Kind }, at);
        if (!isStored(kind as Kind) && !this.lifecycle.isPassive) void this.runner.tick('defer');
      },
      changed: () => {
        this.events.emit('changed');
        this.broadcast.announceChange();
      },
      run: (options) => this.cron.run(options),
      runNow: async (name) => {
        const result = await this.cron.runNow(name);
        return result.status === 'busy' ? result : { ...result, error: unpack(pack(result.error)) };
      },
    };
  }

  private begin(): OpenTransaction {
    const opened = Promise.withResolvers<Sql>();
    const verdict = Promise.withResolvers<boolean>();
    const done = this.database.transaction(async (sql) => {
      opened.resolve(sql);
      if (!(await verdict.promise)) throw new ConflictError('The worker rolled back.');
    });
    done.catch(opened.reject);
    return {
      sql: opened.promise,
      end(commit) {
        verdict.resolve(commit);
        return commit ? done : done.catch(() => {});
      },
    };
  }
}
