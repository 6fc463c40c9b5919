import { parseArgs } from 'node:util';
import { DEFAULT_APP } from '../common/app-module.js';
import { InvalidInputError } from '../common/errors.js';
import { errorMessage, suggestion } from '../common/text.js';
import type { Command, Invocation } from './command.js';
import { COMMANDS } from './commands/index.js';

const COMMON_FLAGS: Command['flags'] = {
  app: { type: 'string', value: 'file', help: `The app's compiled root module (default ${DEFAULT_APP}#AppModule)` },
  'env-file': { type: 'string', value: 'file', help: 'Load environment variables from this file first' },
  json: { type: 'boolean', help: 'Print the result as JSON, and all else to stderr' },
  help: { type: 'boolean', short: 'h', help: 'Show this help' },
};

export type Request = { help: string } | ({ command: Command } & Pick<Invocation, 'args' | 'flags'>);

export function parseCommandLine(argv: string[]): Request {
  // A first pass finds the command, which decides what the other flags may be.
  const { positionals: words } = parseArgs({ args: argv, options: COMMON_FLAGS, strict: false });
  const command = COMMANDS.find(({ name }) => name.split(' ').every((word, index) => word === words[index]));
  if (!command) {
    const group = COMMANDS.filter(({ name }) => name.startsWith(`${words[0]} `));
    if (words.length === 0 || words[0] === 'help') return { help: helpFor(COMMANDS) };
    if (words.length === 1 && group.length > 0) return { help: helpFor(group) };
    const given = words.slice(0, group.length > 0 ? 2 : 1).join(' ');
    const names = COMMANDS.map(({ name }) => name);
    throw new InvalidInputError(`There is no command "${given}".${suggestion(given, names)} See "lazy-cron --help".`);
  }

  const refuse = (why: string) => new InvalidInputError(`${why}\nUsage: lazy-cron ${usageOf(command)}`);
  let parsed;
  try {
    parsed = parseArgs({ args: argv, options: { ...COMMON_FLAGS, ...command.flags }, allowPositionals: true });
  } catch (error) {
    throw refuse(errorMessage(error).split('. To specify')[0]!);
  }
  const flags = parsed.values as Invocation['flags'];
  if (flags.help) return { help: helpFor([command]) };
  const args = parsed.positionals.slice(command.name.split(' ').length);
  const expected = command.args?.split(' ') ?? [];
  if (expected[args.length]?.startsWith('<')) throw refuse(`${expected[args.length]} is missing.`);
  if (args.length > expected.length) throw refuse(`"${args[expected.length]}" is one argument too many.`);
  return { command, args, flags };
}

function usageOf({ name, args }: Command): string {
  return args ? `${name} ${args}` : name;
}

function helpFor(commands: Command[]): string {
  const flagRows = (flags: Command['flags'] = {}, indent = '') =>
    Object.entries(flags).map(([name, { value, help }]) => [`${indent}--${name}${value ? ` <${value}>` : ''}`, help]);
  const rows = commands.flatMap((command) => [[usageOf(command), command.summary], ...flagRows(command.flags, '  ')]);
  const width = Math.max(...[...rows, ...flagRows(COMMON_FLAGS)].map(([left]) => left!.length));
  const block = (lines: string[][]) => lines.map(([left, right]) => `  ${left!.padEnd(width)}  ${right}`).join('\n');
  return `Usage: lazy-cron <command> [flags]\n\n${block(rows)}\n\nFlags for every command:\n${block(flagRows(COMMON_FLAGS))}`;
}
