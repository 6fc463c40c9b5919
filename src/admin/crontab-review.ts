import { execFileSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, isAbsolute, resolve } from 'node:path';
import type { CommandLocation } from './crontab.js';

const OLDEST_NODE = 26;

export interface CrontabReview {
  /** Lines that run the command for this app, or look as if they were meant to. */
  lines: number;
  problems: string[];
  warnings: string[];
}

/** Finds the usual faults in the crontab lines that run this app's tasks. */
export function reviewCrontab(text: string, here: CommandLocation): CrontabReview {
  const candidates = text
    // A lone carriage return ends a line for its author, though not for cron.
    .split(/\n|(?<=\r)(?!\n)/)
    .map((line, index) => ({ line, number: index + 1, words: shellWords(line) }))
    .filter(({ line }) => !line.trimStart().startsWith('#'))
    .filter(({ words }) => words.some((word, index) => isCommand(word, here) && words.includes('run', index)));
  // One crontab may serve several apps. Another app's line matters only when there is none for this one.
  const own = candidates.filter(({ words }) => isSamePath(folderOf(words), here.folder));
  const review: CrontabReview = { lines: candidates.length, problems: [], warnings: [] };

  for (const { line, number, words } of own.length > 0 ? own : candidates) {
    const problem = (what: string) => review.problems.push(`Line ${number} ${what}`);
    const warning = (what: string) => review.warnings.push(`Line ${number} ${what}`);
    const folder = folderOf(words);
    if (line.endsWith('\r')) problem('ends in a carriage return, which cron takes as part of the command.');
    if (/[^\S \t\r]/.test(line.replaceAll(/'[^']*'|"[^"]*"/g, ''))) {
      problem('has a non-breaking or other special space, which cron and the shell take as part of a word.');
    }
    if (!folder) problem('has no "cd", so it runs in the home folder and does not find the app.');
    else if (!existsSync(folder)) problem(`changes to ${folder}, which does not exist.`);
    else if (!isSamePath(folder, here.folder)) problem(`changes to ${folder}, and this app is in ${here.folder}.`);

    const script = words.find((word, index) => isCommand(word, here) && words[index - 1] !== 'cd')!;
    const program = words.find((word) => /^(node(js)?[\d.]*|npx|npm)$/.test(basename(word)));
    if (script.includes('/') && !existsSync(resolve(folder ?? here.folder, script))) {
      problem(`runs ${script}, which does not exist.`);
    }
    if (!program || !isAbsolute(program)) warning("finds Node by cron's PATH, which is not your shell's.");
    else if (!existsSync(program)) problem(`runs ${program}, which does not exist.`);
    else if (basename(program).startsWith('node') && !(majorVersion(program) >= OLDEST_NODE)) {
      problem(`runs ${program}, which is not Node ${OLDEST_NODE} or later.`);
    }
    if (/(?<!\\)%/.test(line)) problem(String.raw`has a %, at which cron ends the command. Write \%.`);
    if (/>\s*\/dev\/null/.test(line)) warning('throws its output away, errors included.');
  }
  return review;
}

function isCommand(word: string, { script }: CommandLocation): boolean {
  return /(^|\/)lazy-cron$|\/cli\/main\.js$/.test(word) || basename(word) === basename(script);
}

function folderOf(words: string[]): string | undefined {
  const folder = words.includes('cd') ? words[words.indexOf('cd') + 1] : undefined;
  return folder && resolve(homedir(), folder.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, homedir));
}

function isSamePath(a: string | undefined, b: string): boolean {
  return a !== undefined && existsSync(a) && realpathSync(a) === realpathSync(b);
}

function majorVersion(node: string): number {
  try {
    return Number.parseInt(execFileSync(node, ['--version'], { encoding: 'utf8', timeout: 5000 }).slice(1));
  } catch {
    return Number.NaN;
  }
}

/** The words of a command, without their quotes. */
function shellWords(line: string): string[] {
  const words = line.replaceAll(String.raw`\%`, '%').match(/(?:'[^']*'|"[^"]*"|\\.|[^\s'"\\;&|<>])+/g) ?? [];
  return words.map((word) => word.replaceAll(/'([^']*)'|"([^"]*)"|\\(.)/g, '$1$2$3'));
}
