import { Inject, Injectable } from '@nestjs/common';
import { z } from 'zod';
import { check } from '../../common/check.js';
import { Clock } from '../../common/clock.js';
import { InvalidInputError } from '../../common/errors.js';
import { count } from '../../common/text.js';
import { Database } from '../../database/database.service.js';
import { FLEET_OPTIONS, type FleetSettings } from '../fleet.options.js';
import { Operations } from '../operations.service.js';
import { Directory } from '../views/directory.service.js';
import type { InstallFilter } from '../views/directory.store.js';
import { COLUMNS } from './csv-columns.js';
import { type CsvRow, readCsv, writeCsv } from './csv.js';
import { newInstall } from './enrollment.policy.js';
import { type Enrolled, Enrollments } from './enrollments.service.js';
import { enrollmentSchema } from './install.fields.js';
import type { Install } from './install.js';
import { Roster } from './roster.service.js';

const EXPORT_PAGE = 2000;
const PROBLEMS_IN_MESSAGE = 20;
const BOM = '\uFEFF';

const fileField = z.union([z.string(), z.instanceof(Uint8Array)], { error: 'must be text or bytes' });
const rowSchema = enrollmentSchema.extend({ status: z.enum(['active', 'suspended', 'revoked']).default('active') });

export interface ImportPreview {
  /** The rows that are good, with the settings that they give. */
  installs: ({ row: number; name: string; url: string } & Record<string, unknown>)[];
  /** One for each bad row. While there is any, nothing can be imported. */
  problems: { row: number; message: string }[];
  ignoredColumns: string[];
}

export interface Imported {
  installs: (Enrolled & { name: string; url: string })[];
  ignoredColumns: string[];
}

/** Installs to and from CSV. */
@Injectable()
export class Transfers {
  constructor(
    @Inject(FLEET_OPTIONS) private readonly options: FleetSettings,
    private readonly database: Database,
    private readonly operations: Operations,
    private readonly enrollments: Enrollments,
    private readonly roster: Roster,
    private readonly directory: Directory,
    private readonly clock: Clock,
  ) {}

  async preview(file: string | Uint8Array): Promise<ImportPreview> {
    const { good, problems, ignoredColumns } = await this.examine(file);
    const installs = good.map(({ row, values, install }) => ({ row, ...values, name: install.name, url: install.url }));
    return { installs, problems, ignoredColumns };
  }

  async import(actor: string, file: string | Uint8Array): Promise<Imported> {
    const { good, problems, ignoredColumns } = await this.examine(file);
    if (problems.length > 0) {
      const lines = problems.slice(0, PROBLEMS_IN_MESSAGE).map(({ message }) => message);
      if (problems.length > lines.length)
        lines.push(`And ${problems.length - lines.length} more, which the preview lists.`);
      throw new InvalidInputError(
        `Nothing was imported, because of ${count(problems.length, 'wrong row')}.\n${lines.join('\n')}`,
      );
    }
    const installs = good.map(({ install }) => install);
    const enrolled = await this.operations.change(actor, (change) => this.enrollments.add(change, installs));
    return { installs: installs.map(({ name, url }, index) => ({ name, url, ...enrolled[index]! })), ignoredColumns };
  }

  /** It starts with a byte order mark, without which Excel misreads UTF-8. It holds no keys. */
  async export(filter?: InstallFilter): Promise<string> {
    const ids = await this.directory.ids(filter);
    const parts = [BOM, writeCsv([Object.keys(COLUMNS)])];
    for (let start = 0; start < ids.length; start += EXPORT_PAGE) {
      const installs = await this.directory.describe(ids.slice(start, start + EXPORT_PAGE));
      parts.push(writeCsv(installs.map((install) => Object.values(COLUMNS).map((column) => column.write(install)))));
    }
    return parts.join('');
  }

  private async examine(file: string | Uint8Array) {
    const { rows, ignoredColumns } = readCsv(check('The file', fileField, file));
    if (rows.length === 0) throw new InvalidInputError('The file has a header, and no installs below it.');
    const problems: ImportPreview['problems'] = [];
    const read = rows.flatMap((row) => {
      try {
        return [{ ...row, install: this.installOf(row) }];
      } catch (error) {
        if (!(error instanceof InvalidInputError)) throw error;
        problems.push({ row: row.row, message: error.message });
        return [];
      }
    });
    const rivals = await this.roster.rivals(
      this.database,
      read.map(({ install }) => install),
    );
    const good = read.filter(({ row, install }, index) => {
      if (rivals[index] !== undefined)
        problems.push({ row, message: `Row ${row}: ${install.url} is already the URL of "${rivals[index]}"` });
      return rivals[index] === undefined;
    });
    return { good, problems: problems.sort((a, b) => a.row - b.row), ignoredColumns };
  }

  private installOf({ row, values, problem }: CsvRow): Install {
    const subject = `Row ${row}`;
    if (problem) throw new InvalidInputError(`${subject}: ${problem}`);
    const { backups = true, backupEvery: every, backupWindow: window, backupTimeZone: timeZone, ...rest } = values;
    const given = { ...rest, backups: backups === true ? { every, window, timeZone } : backups };
    const { status, ...enrollment } = check(subject, rowSchema, given);
    // An import gives each install a key, so one that was shut out stays so by being suspended.
    return {
      ...newInstall(enrollment, this.options, this.clock.now(), subject),
      status: status === 'active' ? status : 'suspended',
    };
  }
}
