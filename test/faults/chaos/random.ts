import { hash } from 'node:crypto';

/** The same choices for the same seed. */
export function seeded(seed) {
  let draws = 0;
  const next = () => hash('sha256', `${seed} ${draws++}`, 'buffer').readUInt32BE() / 2 ** 32;
  return {
    between: (low, high) => Math.round(low + next() * (high - low)),
    pick: (list) => list[Math.floor(next() * list.length)],
    shuffled: (list) =>
      list
        .map((item) => [next(), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item),
  };
}
