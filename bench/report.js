import { OURS } from './contenders/index.js';
import { median } from './measure.js';

/** One row for each figure and contender: the median of its rounds and, for ours, the ratio to the best peer. */
export function summarise(results) {
  const figures = results.flatMap(({ contender, figures }) =>
    Object.entries(figures).map(([label, value]) => ({ label, contender, value })),
  );
  return [...Map.groupBy(figures, ({ label }) => label)].flatMap(([label, all]) => {
    const rows = [...Map.groupBy(all, ({ contender }) => contender)].map(([contender, rounds]) => {
      const values = rounds.map(({ value }) => value);
      return { label, contender, median: median(values), values };
    });
    const lead = (ours, theirs) => (label.endsWith('/s)') ? ours.median / theirs.median : theirs.median / ours.median);
    const peers = rows.filter(({ contender }) => !contender.startsWith(OURS));
    for (const row of rows.filter((one) => !peers.includes(one))) {
      const against = (others) => (others.length > 0 ? Math.min(...others.map((peer) => lead(row, peer))) : undefined);
      row.timesBest = against(peers);
      row.timesBestOnPostgres = against(peers.filter(({ contender }) => !contender.includes('Redis')));
    }
    return rows;
  });
}

const number = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });

export function toTable(rows) {
  const lines = [];
  for (const [label, group] of Map.groupBy(rows, (row) => row.label)) {
    lines.push('', label);
    for (const { contender, median: middle, values, timesBest, timesBestOnPostgres } of group) {
      const spread =
        values.length > 1 ? `${number(Math.min(...values))} to ${number(Math.max(...values))}` : 'one round';
      const ratios = [
        timesBest && `${number(timesBest)}x the best other`,
        timesBestOnPostgres &&
          timesBestOnPostgres !== timesBest &&
          `${number(timesBestOnPostgres)}x the best on PostgreSQL`,
      ];
      lines.push(
        `  ${contender.padEnd(30)}${number(middle).padStart(9)}  ${`(${spread})`.padEnd(24)}${ratios.filter(Boolean).join('; ')}`.trimEnd(),
      );
    }
  }
  return lines.join('\n');
}
