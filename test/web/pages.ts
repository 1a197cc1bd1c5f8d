import type { Browser, BrowserContextOptions, Locator } from 'playwright-core';
import { expect, type TestContext } from 'vitest';
import { cleanUpLater } from '../support/cleanup.js';
import { launchChromium } from './chromium.js';

let browser: Browser;

/** The browser that `open` uses. It closes after the file's last test. */
export async function startBrowser(): Promise<void> {
  browser = await launchChromium();
  cleanUpLater(() => browser.close());
}

/** The test fails if the page throws, breaks its own policy, asks another server for anything, or loads again. */
export async function open(
  address: string,
  { onTestFinished }: Pick<TestContext, 'onTestFinished'>,
  options: BrowserContextOptions = {},
) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, reducedMotion: 'reduce', ...options });
  page.setDefaultTimeout(120_000);
  const troubles: string[] = [];
  page.on('pageerror', (error) => troubles.push(String(error)));
  page.on('console', (message) => /Content Security Policy/.test(message.text()) && troubles.push(message.text()));
  page.on(
    'request',
    (request) => new URL(request.url()).origin === new URL(address).origin || troubles.push(request.url()),
  );
  await page.goto(address);
  page.on('load', () => troubles.push('reloaded'));
  onTestFinished(async () => {
    await page.close();
    expect(troubles).toEqual([]);
  });

  const press = (name: string, scope: Pick<Locator, 'getByRole'> = page) =>
    scope.getByRole('button', { name, exact: true }).click();
  const link = (name: string | RegExp) => page.getByRole('link', { name, exact: true });
  return { page, troubles, press, link, dialog: page.getByRole('dialog'), log: page.getByRole('log') };
}

export const shows = (scope: Pick<Locator, 'getByText'>, text: string | RegExp) =>
  scope.getByText(text).first().waitFor();
