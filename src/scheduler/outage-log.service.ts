import { Injectable, Logger } from '@nestjs/common';
import { MINUTE } from '../common/duration.js';
import { errorMessage, oneLine } from '../common/text.js';
import { FolderBusyError } from '../database/embedded.js';

/** Reports a database outage in a few lines, however many statements it fails. */
@Injectable()
export class OutageLog {
  private readonly logger = new Logger('LazyCron');
  private reportedAt?: number;

  failed(error: unknown): void {
    if (this.reportedAt !== undefined && performance.now() - this.reportedAt < MINUTE) return;
    this.reportedAt = performance.now();
    // The database has said this itself, once.
    if (error instanceof FolderBusyError) return;
    this.logger.error(`Tasks are waiting for the database: ${oneLine(errorMessage(error))}`);
  }

  recovered(): void {
    if (this.reportedAt === undefined) return;
    this.reportedAt = undefined;
    this.logger.log('The database is available.');
  }
}
