import type { HeartbeatStatus } from '../../scheduler/heartbeat.service.js';
import type { DashboardSettings } from '../dashboard.options.js';
import type { Page, PageContent } from '../pages/page.js';
import { Banner, Time } from './basics.js';
import { Brand, Document } from './document.js';
import { useView } from './view.js';

interface LayoutProps {
  options: Pick<DashboardSettings, 'title' | 'links'>;
  page: Page;
  content: PageContent;
  menu: Page[];
  heartbeat: HeartbeatStatus | undefined;
  maintenance: boolean;
}

export function Layout(props: LayoutProps) {
  const { options, page, content, menu, heartbeat, maintenance } = props;
  const parent = menu.find(({ path }) => path === page.parent);
  return (
    <Document title={`${content.title} · ${options.title}`}>
      <a class="skip" href="#content">
        Skip to the content
      </a>
      <div id="shell" data-live={page.live}>
        <Sidebar {...props} />
        <main id="content" tabIndex={-1}>
          {heartbeat?.stale && (
            <Banner tone="bad" title="The heartbeat is stale.">
              {heartbeat.reason} <a href="settings">Open the settings</a>
            </Banner>
          )}
          {maintenance && (
            <Banner tone="warn" title="Maintenance is on.">
              Tasks stay due and do not start.
            </Banner>
          )}
          <header class="page" data-key="heading">
            <div>
              {parent && (
                <a class="crumb" href={parent.path}>
                  {parent.menu}
                </a>
              )}
              <div class="row">
                <h1>{content.title}</h1>
                {content.badges}
              </div>
              {content.subtitle && <p>{content.subtitle}</p>}
            </div>
            <div class="row">{content.actions}</div>
          </header>
          <div class="stack" data-key="body">
            {content.body}
          </div>
        </main>
      </div>
      <dialog id="result" aria-labelledby="result-title">
        <div class="stack" />
        <div class="row end">
          <button type="button" data-close>
            Close
          </button>
        </div>
      </dialog>
    </Document>
  );
}

function Sidebar({ options, page, menu, heartbeat }: LayoutProps) {
  const { caller, timeZone } = useView();
  const sections = Map.groupBy(
    menu.filter((each) => each.menu),
    ({ section }) => section,
  );
  return (
    <header class="sidebar">
      <Brand title={options.title} />
      <nav aria-label="Pages">
        {[...sections].map(([section, pages]) => (
          <div>
            <span>{section}</span>
            {pages.map(({ path, menu: label, icon }) => (
              <a href={path} aria-current={path === (page.parent ?? page.path) ? 'page' : undefined}>
                <svg viewBox="0 0 16 16" aria-hidden="true">
                  <path d={icon} />
                </svg>
                {label}
              </a>
            ))}
          </div>
        ))}
        <div>
          <span>More</span>
          {options.links.map(({ label, href }) => (
            <a href={href}>{label}</a>
          ))}
          <a href="api/openapi.json">OpenAPI</a>
          <a href="metrics">Metrics</a>
        </div>
      </nav>
      <div class="status">
        {heartbeat && (
          <p>
            <span class={`dot ${heartbeat.stale ? 'bad' : heartbeat.lastBeatAt ? 'good' : 'idle'}`} />
            {heartbeat.lastBeatAt ? (
              <>
                Ticked <Time at={heartbeat.lastBeatAt} />
              </>
            ) : (
              'Not ticked yet'
            )}
            <small>
              Mode {heartbeat.mode} · {timeZone}
            </small>
          </p>
        )}
        <div class="row">
          {caller.role === 'viewer' && <span class="badge idle">Read-only</span>}
          {page.live && (
            <button type="button" id="live" aria-pressed="true" title="Update this page by itself">
              Live
            </button>
          )}
          {caller.via === 'password' && (
            <form method="post" action="sign-out" data-values="{}">
              <button>Sign out</button>
            </form>
          )}
        </div>
      </div>
    </header>
  );
}
