import { startHead } from '../fleet/support.js';

/** What stands in a dump for things that differ between machines. */
export const PLACEHOLDERS = { schema: 'dumped_schema', members: 'members.example', host: 'old-host' };
export const PAYLOAD = { text: "Ünï 'quoted' \\ \u0000 🙂", list: [1.5, null, true] };

/** The app whose data the dumps hold. `handler` serves all of its tasks. */
export function startStoredApp({ handler, options, ...setup }) {
  const tasks = [
    { name: 'hourly', every: '1h' },
    { name: 'nightly', cron: '30 2 * * *', timeZone: 'Europe/Amsterdam', retry: true },
    { name: 'switched-off', every: '1h' },
    { name: 'edited', every: '1h' },
    { name: 'local', every: '1d', everyProcess: true },
    { name: 'tenant' },
    { name: 'mail' },
    { name: 'doomed', retry: false },
  ];
  return startHead({ ...setup, options, tasks: tasks.map((task) => [task, handler]) });
}
