import { join } from 'node:path';

/** Where the command is, and what it needs to find the app. */
export interface CommandLocation {
  folder: string;
  node: string;
  script: string;
  args: string[];
  nodeEnv: string | undefined;
}

/** This installation's, given the arguments that follow `run`. */
export function commandLocation(
  args: string[] = [],
  script = join(import.meta.dirname, '../cli/main.js'),
): CommandLocation {
  return { folder: process.cwd(), node: process.execPath, script, args, nodeEnv: process.env.NODE_ENV };
}

/** Cron starts in the home folder with almost no environment, so the line relies on neither. */
export function crontabLine({ folder, node, script, args, nodeEnv }: CommandLocation): string {
  const environment = nodeEnv ? `NODE_ENV=${quote(nodeEnv)} ` : '';
  const command = [node, script, 'run', ...args].map(quote).join(' ');
  const line = `* * * * * cd ${quote(folder)} && ${environment}${command} >> ${quote(join(folder, 'lazy-cron.log'))} 2>&1`;
  // In a crontab, a bare % ends the command.
  return line.replaceAll('%', String.raw`\%`);
}

function quote(word: string): string {
  return /^[\w@+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
