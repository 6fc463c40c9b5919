import { formatDuration, SECOND } from '../../common/duration.js';
import { count } from '../../common/text.js';
import { releaseName } from '../../fleet/releases/release.js';
import { STANDINGS } from '../../fleet/views/census.store.js';
import type { Rung } from '../../fleet/views/ladder.store.js';
import type { Progress, ReleaseInfo, Rollout } from '../../fleet/views/rollout.policy.js';
import { Badge, Banner, Card, Empty, Folded, Note, Stat, Table, Time, toneOf } from '../ui/basics.js';
import { type Lane, Lanes, Legend, Meter } from '../ui/charts.js';
import { elapsed, number, wallTime, words } from '../ui/format.js';
import { Action } from '../ui/forms.js';
import { href, useView } from '../ui/view.js';
import { InstallLink } from './fleet-parts.js';
import { type Page, PAGE_SIZE } from './page.js';

const SHOWN_RUNGS = 24;

export const rolloutPage: Page = {
  path: 'rollout',
  section: 'Fleet',
  menu: 'Rollout',
  icon: 'M8 11V2.5M4.5 6L8 2.5 11.5 6M2.5 10.5v3h11v-3',
  live: true,
  async load({ ask, inputFor, query }) {
    const releases = await ask('listReleases');
    const [latest] = releases;
    const fields = {
      version: null,
      product: null,
      url: null,
      sha256: null,
      critical: false,
      required: false,
      notes: null,
    };
    const publish = <Action operation="publishRelease" label="Publish" kind="primary" fields={fields} />;
    if (!latest) {
      const none = <Empty title="No release yet">Publish one here, or from your pipeline through the API.</Empty>;
      return { title: 'Rollout', actions: publish, body: <Card flush>{none}</Card> };
    }
    const rollout = await ask('getRollout', query.has('version') ? inputFor('getRollout') : refOf(latest));
    const orders = await ask('listOrders', { releaseId: rollout.id, limit: SHOWN_RUNGS });
    const { progress } = rollout;
    return {
      title: `Rollout of ${releaseName(rollout)}`,
      subtitle: (
        <>
          Published <Time at={rollout.publishedAt} />
        </>
      ),
      badges: <ReleaseBadges {...rollout} />,
      actions: (
        <>
          <Controls {...rollout} />
          {publish}
        </>
      ),
      body: (
        <>
          {rollout.state === 'halted' && (
            <Banner tone="bad" title="It has halted.">
              {count(rollout.failedInstallIds.length, 'install')} failed it. Resume it, or recall it.
            </Banner>
          )}
          <div class="stats" data-key="progress">
            <Stat
              label="Updated"
              value={`${number(progress.updated)} of ${number(progress.total - progress.excluded)}`}
            >
              {number(progress.excluded)} excluded
            </Stat>
            <Stat label="Updating" value={progress.updating}>
              {number(progress.waiting)} waiting
            </Stat>
            <Stat label="Failed" value={progress.failed} tone={progress.failed > 0 && 'bad'}>
              {number(progress.unreachable)} unreachable
            </Stat>
            <Stat
              label="Expected to finish"
              value={rollout.finished ? 'Done' : <Time at={rollout.estimatedFinishAt} />}
            />
          </div>
          <Rings {...rollout} />
          <Card
            title="Nudge ladder"
            aside={
              <Legend of={{ nudged: 'idle', running: 'busy', succeeded: 'good', failed: 'bad', unreachable: 'warn' }} />
            }
          >
            {orders.items.length > 0 ? (
              <Ladder rungs={orders.items.toReversed()} />
            ) : (
              <Empty title="No install has been nudged yet" />
            )}
          </Card>
          <Releases releases={releases.slice(0, PAGE_SIZE)} />
        </>
      ),
    };
  },
};

const refOf = ({ product, version }: ReleaseInfo) => ({ product, version });

function ReleaseBadges({ state, superseded, critical, required }: ReleaseInfo) {
  return (
    <>
      <Badge state={superseded && state === 'active' ? 'superseded' : state} />
      {critical && <Badge state="critical" tone="bad" />}
      {required && <Badge state="required" />}
    </>
  );
}

function Controls(release: ReleaseInfo) {
  const values = refOf(release);
  if (release.state === 'recalled') return null;
  return (
    <>
      {release.state === 'active' ? (
        <Action operation="pauseRelease" values={values} label="Pause" />
      ) : (
        <Action operation="resumeRelease" values={values} label="Resume" />
      )}
      <Action
        operation="recallRelease"
        values={values}
        label="Recall"
        subject={releaseName(release)}
        kind="danger"
        explanation="It is never offered again. Installs that have it keep it until a newer release."
      />
    </>
  );
}

const partsOf = (progress: Progress) =>
  STANDINGS.filter((name) => name !== 'excluded').map((name) => ({ name, value: progress[name], tone: toneOf(name) }));

function Rings(rollout: Rollout) {
  const moves = rollout.state === 'active' && !rollout.superseded;
  return (
    <Card title="Rings" flush>
      <Table
        label="Rings"
        rows={rollout.rings}
        keyOf={({ name }) => name}
        columns={{
          Ring: ({ name }) => (
            <a class="name" href={href('installs', { product: rollout.product, ring: name })}>
              {name}
            </a>
          ),
          State: ({ open, bakedAt }) => <Badge state={bakedAt ? 'baking' : open ? 'open' : 'closed'} />,
          Progress: (ring) => <Meter parts={partsOf(ring)} total={ring.total - ring.excluded} />,
          Updated: ({ updated, total, excluded }) => `${number(updated)} of ${number(total - excluded)}`,
          Bake: ({ bakeMs, bakedAt }) =>
            bakedAt ? (
              <>
                Ends <Time at={bakedAt} />
              </>
            ) : (
              bakeMs > 0 && formatDuration(bakeMs)
            ),
          _Actions: ({ name, open }) =>
            moves &&
            !open && (
              <div class="row end">
                <Action
                  operation="promoteRelease"
                  values={{ ...refOf(rollout), ring: name }}
                  label="Open now"
                  subject={name}
                  explanation="The release goes to this ring without waiting for the rings before it."
                />
              </div>
            ),
        }}
      />
    </Card>
  );
}

/** Each order from its nudge to its end. A slot that frees starts the next rung, so the cap shows as the ladder's width. */
function Ladder({ rungs }: { rungs: Rung[] }) {
  const { now, timeZone } = useView();
  const endOf = ({ closedAt }: Rung) => +(closedAt ?? now);
  const from = Math.min(...rungs.map(({ createdAt }) => +createdAt));
  const length = Math.max(4 * SECOND, ...rungs.map((rung) => endOf(rung) - from));
  const at = (time: number) => (time - from) / length;
  const lanes = rungs.map((rung): Lane => {
    const [start, end] = [+rung.createdAt, endOf(rung)];
    const pickedUp = +(rung.pickedUpAt ?? (rung.closedAt ? start : end));
    const title = `${words(rung.status)}, ${elapsed(end - start)}${rung.log ? `: ${rung.log.slice(0, 200)}` : ''}`;
    return {
      key: rung.id,
      name: <InstallLink id={rung.installId} name={rung.name} />,
      label: title,
      spans: [
        { from: at(start), to: at(pickedUp), tone: 'idle', title: `Nudged at ${wallTime(start, timeZone)}` },
        { from: Math.min(0.997, at(pickedUp)), to: at(end), tone: toneOf(rung.status), title },
      ],
    };
  });
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((share) => ({
    at: share,
    label: wallTime(from + share * length, timeZone).slice(-8),
  }));
  return <Lanes lanes={lanes} ticks={ticks} />;
}

function Releases({ releases }: { releases: ReleaseInfo[] }) {
  return (
    <Card title="Releases" flush>
      <Table
        label="Releases"
        rows={releases}
        keyOf={({ id }) => id}
        columns={{
          Release: (release) => (
            <>
              <a class="name" href={href('rollout', refOf(release))}>
                {releaseName(release)}
              </a>
              <Note>Open up to {release.ring}</Note>
            </>
          ),
          State: (release) => (
            <div class="row">
              <ReleaseBadges {...release} />
            </div>
          ),
          Published: ({ publishedAt }) => <Time at={publishedAt} />,
          Notes: ({ notes }) => notes && <Folded text={notes} />,
        }}
      />
    </Card>
  );
}
