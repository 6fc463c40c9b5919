import { Injectable } from '@nestjs/common';
import { Database } from '../../database/database.service.js';

/** A random value that the app's replicas share, and that never leaves them. */
@Injectable()
export class SecretStore {
  private secret?: string;

  constructor(private readonly database: Database) {}

  /** Read once, so that sessions go on through an outage. */
  async get(): Promise<string> {
    return (this.secret ??= (
      await this.database.query<{ secret: string }>('SELECT secret FROM $schema.heartbeat')
    )[0]!.secret);
  }
}
