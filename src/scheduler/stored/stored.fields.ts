import { z } from 'zod';
import { label } from '../../common/fields.js';

export const keyField = label(500);
export const idField = z.int().min(1);

/** The list that `dispatchMany` or `scheduleMany` takes. Its length is checked before any item is. */
export const itemsField = z.array(z.unknown()).max(100_000);
