/** The head's routes. They follow its global prefix, which a member's `headUrl` then includes. */
export const CHECK_IN_PATH = '/fleet/v1/membership/check';
export const REPORT_PATH = '/fleet/v1/health-report';
export const ENROLL_PATH = '/fleet/v1/enroll';

/** The member's route. */
export const NUDGE_PATH = '/fleet/v1/nudge';

/** `path` below `base`, whether or not that ends in a slash. */
export function urlBelow(base: string, path: string): string {
  const url = new URL(base);
  url.pathname = url.pathname.replace(/\/+$/, '') + path;
  return url.href;
}
