/** Caches `compute` by key, and forgets the oldest entry beyond `limit`. A throw is not cached. */
export function memoize<Value>(limit: number, compute: (key: string) => Value): (key: string) => Value {
  const cache = new Map<string, Value>();
  // One live iterator: a new one would step over every deleted entry again.
  const oldest = cache.keys();
  return (key) => {
    let value = cache.get(key);
    if (value === undefined) {
      value = compute(key);
      cache.set(key, value);
      if (cache.size > limit) cache.delete(oldest.next().value!);
    }
    return value;
  };
}
