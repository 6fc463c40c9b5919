import { type DataSource, MigrationExecutor } from 'typeorm';
import { MIGRATIONS, MIGRATIONS_TABLE } from '../../migrations/index.js';
import { UnavailableError } from '../common/errors.js';

/** A migration whose name starts with this leaves a schema that code from before it must not use. */
const BREAKING = 'Breaking';
const UNDEFINED_TABLE = '42P01';

/** Brings the package's schema up to date, once however many replicas try together. */
export class Migrator {
  constructor(
    private readonly dataSource: DataSource,
    private readonly schema: string,
  ) {}

  /** The names of the migrations still to run. Throws if the schema is too new for this code. */
  async pending(): Promise<string[]> {
    const applied = await this.applied();
    const known = MIGRATIONS.map(({ name }) => name);
    const breaking = applied.find((name) => name.startsWith(BREAKING) && !known.includes(name));
    if (breaking) {
      throw new UnavailableError(
        `Schema "${this.schema}" is too new for this version of nestjs-lazy-cron (migration ${breaking}). ` +
          'Upgrade the package.',
      );
    }
    return known.filter((name) => !applied.includes(name));
  }

  /** Runs what is pending, and returns its names. */
  async migrate(): Promise<string[]> {
    if ((await this.pending()).length === 0) return [];
    await this.requireUnicode();
    return this.dataSource.transaction('READ COMMITTED', async ({ queryRunner }) => {
      await queryRunner!.query(this.preamble());
      const executed = await new MigrationExecutor(this.dataSource, queryRunner).executePendingMigrations();
      return executed.map(({ name }) => name);
    });
  }

  /** What `migrate` would run, for someone to review and apply. Empty when nothing is pending. */
  async script(): Promise<string> {
    const pending = await this.pending();
    if (pending.length === 0) return '';
    await this.requireUnicode();
    const steps = MIGRATIONS.filter(({ name }) => pending.includes(name)).map(
      (Migration) => `${new Migration().sql}
INSERT INTO ${MIGRATIONS_TABLE} (timestamp, name) VALUES (${Number(Migration.name.slice(-13))}, '${Migration.name}');`,
    );
    return ['BEGIN;', this.preamble(), ...steps, 'COMMIT;\n'].join('\n');
  }

  /** In any other encoding, one run's output or one member's facts could fail the statement that others share. */
  private async requireUnicode(): Promise<void> {
    const [{ encoding }] = await this.dataSource.query<[{ encoding: string }]>(
      'SELECT getdatabaseencoding() AS encoding',
    );
    if (encoding === 'UTF8' || encoding === 'SQL_ASCII') return;
    throw new UnavailableError(
      `The database's encoding is ${encoding}, which cannot hold all text. Give LazyCronModule one that was created ` +
        "with ENCODING 'UTF8'.",
    );
  }

  private async applied(): Promise<string[]> {
    try {
      const rows = await this.dataSource.query<{ name: string }[]>(
        `SELECT name FROM "${this.schema}".${MIGRATIONS_TABLE}`,
      );
      return rows.map(({ name }) => name);
    } catch (error) {
      if ((error as { code?: string }).code === UNDEFINED_TABLE) return [];
      throw error;
    }
  }

  /** `CREATE SCHEMA IF NOT EXISTS` needs the right to create schemas even when this one exists; hence the block. */
  private preamble(): string {
    return `SELECT pg_advisory_xact_lock(hashtext('nestjs-lazy-cron ${this.schema}'));
DO $$ BEGIN
  IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = '${this.schema}') THEN CREATE SCHEMA "${this.schema}"; END IF;
END $$;
SET LOCAL search_path TO "${this.schema}";
CREATE TABLE IF NOT EXISTS ${MIGRATIONS_TABLE} (id serial PRIMARY KEY, timestamp bigint NOT NULL, name varchar NOT NULL);`;
  }
}
