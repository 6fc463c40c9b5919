import { Injectable, type Provider, type Type } from '@nestjs/common';
import { processRole } from '../../common/process-role.js';
import { Broadcast } from '../../database/broadcast.service.js';
import { Database } from '../../database/database.service.js';
import type { Sql, Statement } from '../../database/sql.js';
import { LazyCron, type RunOptions } from '../../scheduler/lazy-cron.service.js';
import { Channel } from './channel.js';
import type { ParentApi, WorkerReports } from './contract.js';

let channel: Channel<ParentApi & WorkerReports> | undefined;

/** Only in a pool worker. */
export function parent(): Channel<ParentApi & WorkerReports> {
  return (channel ??= new Channel(process));
}

@Injectable()
class RemoteDatabase extends Database {
  private transactions = 0;

  override async open(): Promise<void> {}

  override query<Row>(statement: string | Statement, values?: unknown[], transaction?: number): Promise<Row[]> {
    return parent().call('query', statement, values, transaction) as Promise<Row[]>;
  }

  protected override async atomically<T>(work: (query: Sql['query']) => Promise<T>): Promise<T> {
    const id = ++this.transactions;
    await parent().call('begin', id);
    let result: T;
    try {
      result = await work((statement, values) => this.query(statement, values, id));
    } catch (error) {
      await parent().call('end', id, false);
      throw error;
    }
    await parent().call('end', id, true);
    return result;
  }
}

@Injectable()
class RemoteBroadcast extends Broadcast {
  override announceDue(name: string, kind: string, at: number): void {
    parent().tell('due', name, kind, at);
  }

  override announceChange(): void {
    parent().tell('changed');
  }
}

@Injectable()
class RemoteLazyCron extends LazyCron {
  override run(options?: RunOptions) {
    return parent().call('run', options);
  }

  override runNow(name: string) {
    return parent().call('runNow', name);
  }
}

const STAND_INS = new Map<Type, Type>([
  [Database, RemoteDatabase],
  [Broadcast, RemoteBroadcast],
  [LazyCron, RemoteLazyCron],
]);

/** In a pool worker, the services that would reach the database or start runs ask the parent instead. */
export function forThisProcess(service: Type): Provider {
  const standIn = processRole() === 'pool' && STAND_INS.get(service);
  return standIn ? { provide: service, useClass: standIn } : service;
}
