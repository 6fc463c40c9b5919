import { spawnSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { crontabLine } from '../../admin/crontab.js';
import { Doctor } from '../../admin/doctor.service.js';
import { InvalidInputError } from '../../common/errors.js';
import { Database } from '../../database/database.service.js';
import { type Command, EXIT } from '../command.js';
import { table } from '../format.js';

const migrate: Command = {
  name: 'migrate',
  summary: "Create or upgrade the package's tables.",
  withoutDatabase: 'create',
  flags: { sql: { type: 'boolean', help: 'Print the SQL, and run nothing' } },
  async run({ app, flags }) {
    const migrator = await app.get(Database).migrator();
    if (flags.sql) {
      const sql = await migrator.script();
      return { data: { sql }, text: sql || '-- Up to date.' };
    }
    const applied = await migrator.migrate();
    return { data: { applied }, text: applied.length > 0 ? `Applied ${applied.join(', ')}.` : 'Up to date.' };
  },
};

const crontab: Command = {
  name: 'crontab',
  summary: 'Print the crontab line that runs this app.',
  run({ app, location }) {
    if (app.get(Database).isEmbedded) {
      console.error(
        '# While the app runs it owns the embedded database, and this line fails. Use the tick endpoint then.',
      );
    }
    const line = crontabLine(location);
    return { data: { line }, text: line };
  },
};

async function readCrontab(file: string | undefined): Promise<string> {
  // With no crontab, or no such program, there is no output.
  if (file === undefined) return spawnSync('crontab', ['-l'], { encoding: 'utf8' }).stdout ?? '';
  const bytes = await readFile(file).catch((error: Error) => {
    throw new InvalidInputError(`--crontab: ${error.message}`);
  });
  if (bytes.includes(0)) throw new InvalidInputError(`--crontab: ${file} is not UTF-8 text, so cron cannot read it.`);
  return new TextDecoder().decode(bytes);
}

const doctor: Command = {
  name: 'doctor',
  summary: 'Look for the reasons why tasks would not run.',
  flags: { crontab: { type: 'string', value: 'file', help: "Check this file, instead of the user's crontab" } },
  async run({ app, flags, location }) {
    const findings = await app.get(Doctor).examine(await readCrontab(flags.crontab as string | undefined), location);
    return {
      data: findings,
      text: table(
        ['check', 'result', 'detail'],
        findings.map(({ check, status, detail }) => [check, status, detail]),
      ),
      exitCode: findings.some(({ status }) => status === 'problem') ? EXIT.failed : EXIT.ok,
    };
  },
};

export const SETUP_COMMANDS = [migrate, crontab, doctor];
