import semver from 'semver';
import { memoize } from '../../common/memoize.js';

/** A lone number must be short and have no suffix, or a commit hash or a date would pass for a version. */
const SHORT_FORM = /^[v=]?\s*(\d+(?:\.\d+){1,2}|\d{1,4}$)([-+].*)?$/i;

/** The length first, so that numbers of any size sort as text. */
const sortable = (digits: string) => String.fromCharCode(64 + digits.length) + digits;

/**
 * Text that sorts as SemVer does, in JavaScript and in PostgreSQL alike, or `null` for a label such as `dev-main`.
 * `v1.5` and `1.5.0` have the same key.
 */
export const versionKey = memoize<string | null>(2000, (label) => {
  const [, numbers, suffix = ''] = SHORT_FORM.exec(label.trim()) ?? [];
  const parsed = numbers && semver.parse([...numbers.split('.'), 0, 0].slice(0, 3).join('.') + suffix, { loose: true });
  if (!parsed) return null;
  const core = [parsed.major, parsed.minor, parsed.patch].map((part) => sortable(String(part))).join('');
  const parts = parsed.prerelease.map(String).map((part) => (/^\d+$/.test(part) ? `0${sortable(part)}` : `1${part}`));
  return parts.length > 0 ? `${core}-${parts.join('!')}` : `${core}~`;
});

/** Whether `version` is known to be `target` or newer. */
export function hasReached(version: string | null, target: string | null): boolean {
  const [have, want] = [version && versionKey(version), target && versionKey(target)];
  return Boolean(have && want && have >= want);
}
