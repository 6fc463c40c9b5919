/** `app` is your application; `cli` is the `lazy-cron` command; `pool` is a worker of the pool executor. */
export type ProcessRole = 'app' | 'cli' | 'pool';

/** A pool worker's first argument, so that its role is right even in a bundle that imports the app first. */
export const POOL_WORKER_FLAG = '--lazy-cron-pool-worker';

let role: ProcessRole = process.argv[2] === POOL_WORKER_FLAG ? 'pool' : 'app';

/** Why this process loaded the app's module. Use it to keep your own timers and consumers to the `app` role. */
export function processRole(): ProcessRole {
  return role;
}

/** Called before the app's module is imported. */
export function setProcessRole(next: ProcessRole): void {
  role = next;
}
