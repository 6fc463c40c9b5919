import type { ComponentChildren } from 'preact';
import type { InputOf, OperationName, ResultOf } from '../../admin/api/admin.service.js';

/** A page reads through the operations alone, so the JSON API can tell whatever a page shows. */
export interface Visit {
  query: URLSearchParams;
  ask: <Name extends OperationName>(name: Name, input?: InputOf<Name>) => Promise<ResultOf<Name>>;
  /** The parameters of the page's query that this operation takes. */
  inputFor: <Name extends OperationName>(name: Name) => InputOf<Name>;
}

export interface PageContent {
  title: string;
  subtitle?: ComponentChildren;
  badges?: ComponentChildren;
  actions?: ComponentChildren;
  body: ComponentChildren;
}

export interface Page {
  /** One segment, since links are relative. */
  path: string;
  section: 'Scheduler' | 'Fleet';
  /** Its entry in the navigation, with an SVG path on a 16 by 16 grid; or the page whose entry it is under. */
  menu?: string;
  icon?: string;
  parent?: string;
  /** It updates by itself. */
  live?: true;
  load(visit: Visit): Promise<PageContent>;
}

export const PAGE_SIZE = 50;
