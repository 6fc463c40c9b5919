import { z } from 'zod';
import { label } from '../../common/fields.js';

/** An index entry holds 2,704 bytes, and a task's name may take 800 of them. */
export const keyField = label(500).refine(
  (key) => Buffer.byteLength(key) <= 1800,
  'must be at most 1800 bytes in UTF-8',
);
export const idField = z.int().min(1);

/** The list that `dispatchMany` or `scheduleMany` takes. Its length is checked before any item is. */
export const itemsField = z.array(z.unknown()).max(100_000);
