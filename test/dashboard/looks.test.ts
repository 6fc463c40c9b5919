import { expect, test } from 'vitest';
import { startHead } from '../fleet/support.js';
import { lacks } from '../support/programs.js';
import { MARKUP, startBusyHead } from './scene.js';
import { dashboard, openBrowser } from './support.js';

const PLAIN_PAGES = 'tasks timeline settings fleet installs rollout backups alerts enrolment audit'.split(' ');
const SIZES = { desktop: { width: 1360, height: 860 }, phone: { width: 375, height: 740 } };
const LOOKS = [
  ['desktop', 'light'],
  ['phone', 'dark'],
  ['desktop', 'dark'],
  ['phone', 'light'],
] as const;

/** With `SCREENSHOTS=<folder>`, every page is saved there in every look. */
const { SCREENSHOTS } = process.env;

async function inspect({ page, violations }, name, looks = 2) {
  const faults: string[] = [];
  for (const [size, colorScheme] of SCREENSHOTS ? LOOKS : LOOKS.slice(0, looks)) {
    await page.setViewportSize(SIZES[size]);
    await page.emulateMedia({ colorScheme });
    if (SCREENSHOTS)
      await page.screenshot({
        path: `${SCREENSHOTS}/${name}-${size}-${colorScheme}.png`,
        fullPage: true,
        caret: 'initial',
      });
    const tooWide = await page.evaluate('document.documentElement.scrollWidth > innerWidth');
    const found = [...(SCREENSHOTS ? [] : await violations()), ...(tooWide ? ['It scrolls sideways.'] : [])];
    faults.push(...found.map((fault) => `${name}, ${size}, ${colorScheme}: ${fault}`));
  }
  return faults;
}

test.skipIf(lacks('chromium'))(
  'full pages pass axe and fit a phone, in light and dark, and text stays text',
  { timeout: 180_000 },
  async () => {
    const { url, members } = await startBusyHead();
    const browser = await openBrowser();
    const { page, go } = browser;
    await browser.signIn(`${url}/lazy-cron`);
    const details = ['task?name=search:reindex', 'task?name=tenant:sync', `install?id=${members[0].id}`];
    const faults: string[] = [];
    const showingMarkup: string[] = [];
    for (const [index, path] of [...PLAIN_PAGES, ...details].entries()) {
      await go(path);
      faults.push(...(await inspect(browser, `full-${index}-${path.split('?')[0]}`)));
      expect(await page.locator('main img').count()).toBe(0);
      if ((await page.locator('main').textContent())!.includes(MARKUP)) showingMarkup.push(path);
    }
    await page.getByRole('button', { name: 'Edit', exact: true }).click();
    faults.push(...(await inspect(browser, 'full-dialog')));

    expect(faults).toEqual([]);
    expect(showingMarkup).toEqual(expect.arrayContaining(['installs', 'audit', details[0], details[2]]));
  },
);

test.skipIf(lacks('chromium'))(
  'empty pages, the sign-in page and an error page pass axe',
  { timeout: 180_000 },
  async () => {
    const { url } = await startHead({ imports: [dashboard()] });
    const browser = await openBrowser();
    await browser.page.goto(`${url}/lazy-cron/`);
    const faults = await inspect(browser, 'empty-sign-in');
    await browser.signIn(`${url}/lazy-cron/tasks/`);
    for (const path of [...PLAIN_PAGES, 'task?name=nothing']) {
      await browser.go(path);
      faults.push(...(await inspect(browser, `empty-${path.split('?')[0]}`, 1)));
    }
    expect(faults).toEqual([]);
    expect(await browser.page.locator('main').textContent()).toContain('There is no task "nothing"');
  },
);
