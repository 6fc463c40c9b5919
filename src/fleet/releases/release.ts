import { RowShape } from '../row-shape.js';

export type ReleaseState = 'active' | 'paused' | 'halted' | 'recalled';

/** Times are epoch milliseconds. */
export interface Release {
  id: number;
  product: string;
  version: string;
  versionKey: string;
  critical: boolean;
  required: boolean;
  url: string | null;
  sha256: string | null;
  state: ReleaseState;
  /** The last ring that is open. `null` once all are. */
  ring: string | null;
  bakingSince: number | null;
  /** The installs that have failed it since it was last resumed. */
  failed: string[];
  publishedAt: number;
  movedAt: number;
}

export const RELEASE = new RowShape<Release>({
  id: 'integer',
  product: 'text',
  version: 'text',
  versionKey: 'text',
  critical: 'boolean',
  required: 'boolean',
  url: 'text',
  sha256: 'text',
  state: 'text',
  ring: 'text',
  bakingSince: 'time',
  failed: 'jsonb',
  publishedAt: 'time',
  movedAt: 'time',
});

export const DEFAULT_PRODUCT = 'default';

export function releaseName({ product, version }: Pick<Release, 'product' | 'version'>): string {
  return product === DEFAULT_PRODUCT ? version : `${product} ${version}`;
}
