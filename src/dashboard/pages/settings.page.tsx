import type { ResultOf } from '../../admin/api/admin.service.js';
import { count } from '../../common/text.js';
import { type Mode, MODES } from '../../settings/mode.js';
import { Banner, Card, Copyable, Table, Time } from '../ui/basics.js';
import { words } from '../ui/format.js';
import { Form, Switch, useMay } from '../ui/forms.js';
import type { Page } from './page.js';

type Settings = ResultOf<'getSettings'>;

const MEANINGS: Record<Mode, string> = {
  auto: 'Requests, the resident timer and a system cron all run what is due.',
  cron: 'Only a system cron, the tick endpoint or a worker runs tasks.',
  disabled: 'Nothing runs, unless it is started by hand.',
};

export const settingsPage: Page = {
  path: 'settings',
  section: 'Scheduler',
  menu: 'Settings',
  icon: 'M2 4.5h6.5m3.5 0h2M2 11.5h2m3.5 0H14M10.2 2.5v4M5.8 9.5v4',
  async load({ ask }) {
    const settings = await ask('getSettings');
    const { maintenance, queueOffload, workers } = settings;
    return {
      title: 'Settings',
      subtitle: 'They apply to every process that shares this database.',
      body: (
        <>
          <ModeCard {...settings} />
          <Card
            title="Maintenance"
            aside={
              <Switch operation="setMaintenance" values={{ on: !maintenance }} on={maintenance} label="Maintenance" />
            }
          >
            <p class="muted">
              While it is on, tasks without <code>evenInMaintenance</code> stay due and do not start.
            </p>
          </Card>
          <Card
            title="Queue offload"
            aside={
              <Switch
                operation="setQueueOffload"
                values={{ on: !queueOffload }}
                on={queueOffload}
                label="Queue offload"
              />
            }
          >
            <p class="muted">
              While it is on, due tasks go to a live worker of <code>LazyCronQueueModule</code>. With none, they run in
              the app.
            </p>
            <Table
              label="Workers"
              rows={workers}
              empty={<p>No worker has been seen.</p>}
              columns={{
                Worker: ({ host }) => host,
                Queue: ({ queue }) => queue,
                Handles: ({ tasks }) => count(tasks.length, 'task'),
                Seen: ({ seenAt }) => <Time at={seenAt} />,
              }}
            />
          </Card>
          <PathsCard {...settings} />
        </>
      ),
    };
  },
};

function ModeCard({ mode, modePinnedBy, crontabLine }: Settings) {
  const locked = !useMay('setMode') || modePinnedBy !== null;
  return (
    <Card title="Mode">
      {modePinnedBy && (
        <Banner tone="warn" title="Locked.">
          The mode is pinned to {mode} by {modePinnedBy}.
        </Banner>
      )}
      <Form operation="setMode">
        <fieldset class="choices" disabled={locked} aria-label="Mode">
          {MODES.map((choice) => (
            <label>
              <input type="radio" name="mode" value={choice} checked={choice === mode} />
              <span>
                <strong>{words(choice)}</strong>
                <small>{MEANINGS[choice]}</small>
              </span>
            </label>
          ))}
        </fieldset>
        {!locked && <button class="primary">Save the mode</button>}
      </Form>
      {mode === 'cron' && (
        <>
          <p>
            Add this line with <code>crontab -e</code>:
          </p>
          <Copyable text={crontabLine} />
        </>
      )}
    </Card>
  );
}

function PathsCard({ builtInExcludedPaths, excludedPaths }: Settings) {
  return (
    <Card title="Paths that never tick">
      <div class="columns">
        <Form operation="setExcludedPaths" fields={{ paths: excludedPaths }}>
          {useMay('setExcludedPaths') && <button class="primary">Save the paths</button>}
        </Form>
        <div class="field">
          <h3>Built in, and from the code</h3>
          <ul class="plain">
            {builtInExcludedPaths.map((glob) => (
              <li>
                <code>{glob}</code>
              </li>
            ))}
          </ul>
        </div>
      </div>
    </Card>
  );
}
