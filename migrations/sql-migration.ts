import type { MigrationInterface, QueryRunner } from 'typeorm';

/** A forward-only migration. Its SQL runs with the package's schema as the search path. */
export abstract class SqlMigration implements MigrationInterface {
  abstract readonly sql: string;

  async up(queryRunner: QueryRunner): Promise<void> {
    await queryRunner.query(this.sql);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('The migrations of nestjs-lazy-cron only go forward.'));
  }
}
