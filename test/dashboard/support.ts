import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { LazyCronDashboardModule } from 'nestjs-lazy-cron/dashboard';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import { findProgram } from '../support/programs.js';

export const PASSWORD = 'open sesame';
export const TOKEN = 'token-with-full-access';
export const READ_ONLY = { password: 'only looking', token: 'token-that-only-reads' };

export const dashboard = (options = {}) =>
  LazyCronDashboardModule.forRoot({ password: PASSWORD, token: TOKEN, readOnly: READ_ONLY, ...options });

/** Calls the admin API under `base`: a GET, or with a body a POST. */
export function apiAt(base, token: string | null = TOKEN) {
  return async (path, body?, headers = {}) => {
    const isFile = Buffer.isBuffer(body);
    const response = await fetch(`${base}/lazy-cron/${path}`, {
      ...(body && { method: 'POST', body: isFile ? body : JSON.stringify(body) }),
      headers: {
        ...(body && { 'content-type': isFile ? 'text/csv' : 'application/json' }),
        ...(token && { authorization: `Bearer ${token}` }),
        ...headers,
      },
    });
    const text = await response.text();
    const json = response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : undefined;
    return { status: response.status, headers: response.headers, text, json };
  };
}

const OFFLINE = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];
const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

let browser: Promise<Browser> | undefined;
afterAll(async () => (await browser)?.close());

/** A browser with nothing stored. The test fails if a script throws, or a page breaks its own CSP. */
export async function openBrowser() {
  browser ??= chromium.launch({ executablePath: findProgram('chromium'), args: OFFLINE });
  const context = await (await browser).newContext({ viewport: { width: 1360, height: 860 } });
  const page = await context.newPage();
  // Longer than a live page waits, at most, between refreshes.
  page.setDefaultTimeout(45_000);
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => void (/Content Security Policy/.test(message.text()) && faults.push(message.text())));
  const performed = new Set<string>();
  page.on('response', (response) => {
    const operation = new URL(response.url()).searchParams.get('operation');
    if (operation && response.ok()) performed.add(operation);
  });
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });

  const dialog = page.locator('dialog[open]').last();
  return {
    page,
    dialog,
    /** The operations that the pages have carried out. */
    performed,
    async signIn(url, password = PASSWORD) {
      await page.goto(url);
      await page.getByLabel('Password').fill(password);
      await page.keyboard.press('Enter');
      await page.locator('#shell').waitFor();
      await page.waitForLoadState();
    },
    async go(path) {
      await page.goto(new URL(path, page.url()).href);
    },
    /** Presses a button, fills in and sends its dialog if `fields` are given, and waits for the page to say `then`. */
    async act(name, fields?: Record<string, string>, then: string | RegExp = 'Saved.') {
      await page
        .getByRole('button', { name, exact: true })
        .or(page.getByRole('switch', { name, exact: true }))
        .click();
      for (const [label, value] of Object.entries(fields ?? {})) {
        const control = dialog.getByLabel(label, { exact: true });
        const isList = await control.evaluate((element) => element.tagName === 'SELECT');
        await (isList ? control.selectOption(value) : control.fill(value));
      }
      if (fields) await dialog.getByRole('button').last().click();
      await page
        .getByText(then)
        .filter({ visible: true })
        .first()
        .waitFor()
        .catch(async (cause) => {
          const said = await page.locator('#notice, .problem').allTextContents();
          throw new Error(`After "${name}", the page says: ${said.join('')}`, { cause });
        });
      await page.waitForLoadState();
    },
    async violations() {
      if (!(await page.evaluate('"axe" in window'))) await page.evaluate(AXE);
      const found: any[] = await page.evaluate(
        `axe.run({ resultTypes: ['violations'] }).then((result) => result.violations)`,
      );
      return found.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
    },
  };
}
