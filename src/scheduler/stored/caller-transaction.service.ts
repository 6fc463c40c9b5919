import { Injectable } from '@nestjs/common';
import type { DataSource, EntityManager, QueryRunner } from 'typeorm';
import { InvalidInputError } from '../../common/errors.js';
import { Database } from '../../database/database.service.js';
import type { Sql } from '../../database/sql.js';

/** Lets stored work join a transaction of the app's. */
@Injectable()
export class CallerTransaction {
  private readonly waiting = new WeakMap<QueryRunner, (() => void)[]>();
  private readonly subscribed = new WeakSet<DataSource>();

  constructor(private readonly database: Database) {}

  /** Our statements, on the manager's connection. */
  async sqlOf(manager: EntityManager): Promise<Sql> {
    if (this.database.isEmbedded || manager.dataSource.options.type !== 'postgres') {
      throw new InvalidInputError(
        "dispatch(): manager needs the scheduler's tables to be in the same PostgreSQL database as the app's. " +
          "Set LazyCronModule's database option to { dataSource: 'default' }.",
      );
    }
    await this.database.open();
    return {
      query: (statement, given) => {
        const { text, values } = this.database.compile(statement, given);
        return manager.query(text, values);
      },
    };
  }

  /** Calls back when the manager's outermost transaction has ended, or now if it is in none. */
  afterEnd({ queryRunner, dataSource }: EntityManager, callback: () => void): void {
    if (!queryRunner?.isTransactionActive) return callback();
    this.waiting.getOrInsert(queryRunner, []).push(callback);
    if (this.subscribed.has(dataSource)) return;
    this.subscribed.add(dataSource);
    const ended = (event: { queryRunner: QueryRunner }) => {
      if (event.queryRunner.isTransactionActive) return;
      for (const waiter of this.waiting.get(event.queryRunner)?.splice(0) ?? []) waiter();
    };
    // A rollback counts too: it unlocks a waiting row that the dispatch had matched.
    dataSource.subscribers.push({ afterTransactionCommit: ended, afterTransactionRollback: ended });
  }
}
