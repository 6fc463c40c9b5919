import { formatDuration } from '../common/duration.js';
import { oneLine } from '../common/text.js';

type Cell = string | number | null | undefined;

/** Aligned columns. Each cell is one line, so that stored text cannot move the cursor or forge a row. */
export function table(headings: string[], rows: Cell[][]): string {
  const lines = [
    headings.map((heading) => heading.toUpperCase()),
    ...rows.map((row) => row.map((cell) => oneLine(String(cell ?? '')))),
  ];
  const widths = headings.map((_, column) => lines.reduce((widest, line) => Math.max(widest, line[column]!.length), 0));
  return lines
    .map((line) =>
      line
        .map((cell, column) => cell.padEnd(widths[column]!))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

/** `in 5m` or `2h 10m ago`. */
export function relativeTime(date: Date | null | undefined): string {
  if (!date) return '';
  const ms = Math.round((date.getTime() - Date.now()) / 1000) * 1000;
  if (ms === 0) return 'now';
  return ms > 0 ? `in ${formatDuration(ms, 2)}` : `${formatDuration(ms, 2)} ago`;
}

/** The start of a text that may be long, for a table's last column. */
export function firstLine(text: string | null | undefined): string {
  const [line = ''] = (text ?? '').split('\n', 1);
  return line.length > 100 ? `${line.slice(0, 99)}…` : line;
}
