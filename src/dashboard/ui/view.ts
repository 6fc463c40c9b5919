import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Caller } from '../../admin/auth/caller.js';

/** What every part of a page may need to know of the request. */
export interface View {
  caller: Caller;
  path: string;
  query: URLSearchParams;
  now: number;
  timeZone: string;
}

export const ViewContext = createContext<View>(undefined as never);

export const useView = () => useContext(ViewContext);

type Parameters = Record<string, string | number | boolean | null | undefined>;

/** A relative link. Parameters with no value are left out. */
export function href(path: string, parameters: Parameters = {}): string {
  const given = Object.entries(parameters).filter(([, value]) => (value ?? '') !== '');
  const query = new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)])).toString();
  return query ? `${path}?${query}` : path;
}

/** Links to this page with some of its parameters changed. */
export function useLink(): (changes: Parameters) => string {
  const { path, query } = useView();
  return (changes) => href(path, { ...Object.fromEntries(query), ...changes });
}
