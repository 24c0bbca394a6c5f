// A revision of 500 files: how long until a person can read it in Chromium, and until it is a commit.
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';
import { client, folder, start } from './product.mjs';

const [FILES, CHANGED, LINES, ROUNDS] = [2000, 500, 200, 5];
const TARGETS = { readable: 2000, committed: 5000 };

const dir = folder();
const git = (...args) =>
  execFileSync('git', ['-c', 'user.name=bench', '-c', 'user.email=bench@farhand.invalid', ...args], { cwd: dir });

/** Every twentieth line holds the version. */
function write(count, version) {
  for (let file = 0; file < count; file++) {
    const path = join(dir, `src/part${file % 40}/file${file}.ts`);
    const line = (_, at) => `export const value${at} = compute(${file}, ${at % 20 === 10 ? version : 0});\n`;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, Array.from({ length: LINES }, line).join(''));
  }
}

async function timed(work) {
  const began = performance.now();
  await work();
  return Math.round(performance.now() - began);
}

git('init', '--quiet');
write(FILES, 0);
git('add', '--all');
git('commit', '--quiet', '--message', 'Begin');
const share = await start(['share', dir, '--port', '0', '--data', folder()]);
const send = client(share.url, share.token);
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM_PATH ?? '/usr/bin/chromium' });
const page = await browser.newPage();
await page.goto(share.console_url);
await page.getByRole('button', { name: 'Sign in' }).click();
await page.getByText('No sessions yet').waitFor();

const times = { finished: [], readable: [], committed: [] };
for (let round = 1; round <= ROUNDS; round++) {
  const { session_id } = (await send('work_on_project', { project: share.project, instruction: 'Measure' })).output;
  write(CHANGED, round);
  times.finished.push(await timed(() => send('finish_coding_task', { session_id })));
  times.readable.push(
    await timed(async () => {
      await page.goto(`${share.url}/console/sessions/${session_id}`);
      for (const part of [page.locator('.file').nth(CHANGED - 1), page.locator('.diff .added').first()])
        await part.waitFor({ state: 'attached' });
    }),
  );
  const url = `${share.url}/api/console/sessions/${session_id}/revisions/1`;
  const post = (verb, data) =>
    page.request.post(`${url}/${verb}`, { data, headers: { origin: share.url }, failOnStatusCode: true });
  times.committed.push(
    await timed(async () => {
      await post('accept', { left_out: [] });
      await post('delivery', { branch: `round-${round}`, message: 'Measure' });
      for (let delivery; delivery?.state !== 'done'; await sleep(20)) {
        ({ delivery } = await (await page.request.get(url)).json());
        if (delivery.state === 'stopped') throw new Error(JSON.stringify(delivery));
      }
    }),
  );
  git('reset', '--quiet', '--hard', `round-${round}`);
}
await browser.close();

const medians = Object.entries(times).map(([name, all]) => [name, all.sort((a, b) => a - b)[Math.floor(ROUNDS / 2)]]);
console.log(JSON.stringify(Object.fromEntries(medians)));
process.exit(medians.every(([name, ms]) => ms <= (TARGETS[name] ?? Infinity)) ? 0 : 1);
