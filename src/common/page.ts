import { z } from 'zod';

/** Part of a list. Pass `next` as `after` for the rest; it is `undefined` at the end. */
export interface Page<Item> {
  items: Item[];
  next: string | undefined;
}

export const limitField = z.int().min(1).max(1000).default(100);
