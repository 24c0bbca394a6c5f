import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { describeInBrowser, newPage, shows } from '../../support/browser.js';
import { eventually } from '../../support/eventually.js';
import { folder, repository, writeFiles } from '../../support/folders.js';
import { startRunner } from '../../support/product.js';
import { PASSWORD } from '../../support/visitor.js';
import { workshop } from '../console/workshop.js';
import { ended, observe, until } from '../jobs/support.js';

const SECRET = 'made-up-Zq81xv07Lp3Kd92m';
const SITE = {
  '.gitignore': '.env\n*.go\n',
  'server.js': `const fs = require('fs');
const server = require('http').createServer((request, response) => {
  const file = '.' + request.url + '.html';
  response.writeHead(fs.existsSync(file) ? 200 : 404, { 'content-type': 'text/html; charset=utf-8' });
  response.end(fs.existsSync(file) ? fs.readFileSync(file) : 'No');
}).listen(0, '127.0.0.1', () => console.log('On port ' + server.address().port));`,
  'shop.html': `<title>Café</title><div><div><h1>Order</h1></div></div>
<form onsubmit="out.textContent = who.value + ' wants ' + drink.value; localStorage.who = who.value; return false">
<label>Name <input id=who></label><label>Drink <select id=drink><option>Tea<option>Coffee</select></label>
</form><p id=out>Nothing yet</p><button disabled>Pay</button>
<button onclick="confirm('Sure?'); fetch('/gone'); missing()">Break</button>
<a href=/long target=_blank>Menu</a><script>console.log('Hello', localStorage.who)</script>`,
  'long.html': `<ul>${Array.from({ length: 400 }, (_, at) => `<li>Dish number ${at}`).join('')}</ul>
<iframe loading=lazy src=/shop></iframe>`,
};

const shop = workshop();
/** A server outside the sandbox, as a person's own is, which knows the real secret. */
const outside = createServer((_, response) =>
  response.setHeader('content-type', 'text/html')
    .end(`<body style="margin:0"><p style="margin:0;height:100px">Key ${SECRET}</p>
<input style="display:block;height:100px" value="${SECRET}"><script>console.error('${SECRET}')</script>`),
);
let work, session, dir, site: string, outsideUrl: string;
const act = (action: string, args = {}) => session.ok('control_browser', { action, ...args });
const look = (action: string, args = {}) => session.ok('observe_browser', { action, ...args });
const refOf = (tree: string, node: string) => new RegExp(`${node}.*?\\[ref=(\\w+)`).exec(tree)[1];

describeInBrowser('the browser', () => {
  beforeAll(async () => {
    await once(outside.listen(0, '127.0.0.1'), 'listening');
    outsideUrl = `http://127.0.0.1:${(outside.address() as AddressInfo).port}`;
    dir = repository(SITE);
    writeFiles(dir, { '.env': `API_TOKEN=${SECRET}\n` });
    work = await shop.work(dir);
    ({ session } = work);
  });
  afterAll(() => void outside.close());

  test('a job that listens names the browser, once, with a terminal or without', async () => {
    for (const tty of [true, false]) {
      const { job_id } = await session.ok('run_job', { command: 'node server.js', tty });
      const seen = await eventually(async () => {
        const item = await observe(session, job_id);
        expect([item.listening?.length, item.stdout_tail]).toEqual([1, `On port ${item.listening?.[0]}\n`]);
        return item;
      });
      expect(seen.hint).toMatch(/control_browser.*observe_browser/);
      site = /"url":"(.*?)"/.exec(seen.hint)[1];
      const items = [{ job_id, after_observation_token: seen.observation_token }];
      expect((await observe(session, job_id, { items })).hint).toBeUndefined();
      if (tty) await session.ok('stop_job', { job_id, confirm: true });
    }
  });

  test('a page is read, filled in and followed, and its errors are told once', async () => {
    expect(await session.fails('observe_browser')).toMatchObject({ error_kind: 'no_page' });
    const { job_id } = await session.ok('run_job', { command: `${until('end.go')}; false` });
    const { title, snapshot_text: tree } = await act('navigate', { url: `${site}/shop` });
    expect([title, tree]).toEqual(['Café', expect.stringMatching(/^- heading "Order"/)]);
    const operations = [
      { action: 'input_text', element_id: refOf(tree, 'textbox "Name"'), text: 'Zoé' },
      { action: 'select_option', element_id: '#drink', option: 'Coffee' },
      { action: 'key', key: 'enter' },
      { action: 'wait_for', text: 'wants' },
    ];
    expect(await session.text('control_browser', { action: 'batch', operations })).toContain('Zoé wants Coffee');

    const problems = {
      console: ['confirm dialog, accepted: Sure?', expect.stringMatching(/ReferenceError: missing .*\/shop:5/)],
      network: ['404 GET /gone'],
    };
    const broken = await act('click', { element_id: refOf(tree, 'button "Break"') });
    expect(broken).toMatchObject({ ...problems, snapshot_diff: expect.stringContaining('+ button "Break" [active]') });
    expect((await look('snapshot', { element_id: '#out' })).console).toBeUndefined();
    expect(await look('diagnostics')).toMatchObject(problems);
    expect((await look('console')).console).toContain('log: Hello undefined');
    expect((await look('network')).network).toContain('200 GET /shop');

    await act('click', { element_id: refOf(tree, 'link "Menu"') });
    await act('wait_for', { text: 'Dish number 399' });
    const { url, continuation } = await look('snapshot');
    expect(url).toBe(`${site}/long`);
    expect((await shop.agent.ok(continuation.tool, continuation.arguments)).snapshot_text).toMatch(
      /\[ref=\w+\]: Dish number 399/,
    );
    expect((await look('screenshot', { full_page: true })).note).toBe('The page goes on below.');

    // Had Chromium called home, the sandbox would blame that on this failure.
    writeFiles(dir, { 'end.go': '' });
    expect((await ended(session, job_id)).sandbox_note).toBeUndefined();
  });

  test('storage lasts for a session, and no other has it', async () => {
    const greeting = async (caller) => {
      await caller.ok('control_browser', { action: 'navigate', url: `${site}/shop` });
      return (await caller.ok('observe_browser', { action: 'console' })).console;
    };
    expect(await greeting(session)).toEqual(['log: Hello Zoé']);
    const { session: other } = await shop.open(work.project);
    expect(await greeting(other)).toEqual(['log: Hello undefined']);
    await other.ok('control_browser', { action: 'close_browser' });
    expect(await other.fails('observe_browser')).toMatchObject({ error_kind: 'no_page' });
  });

  test.each([
    [{ action: 'click', element_id: 'e999' }, 'no element e999'],
    [{ action: 'click', element_id: 'button:disabled' }, 'element is not enabled'],
    [
      { action: 'batch', operations: [{ action: 'reload' }, { action: 'key', key: 'Jump' }] },
      'operations[1]: Unknown key',
    ],
    [{ action: 'navigate', url: 'data:text/html,Hello' }, 'not an http or https address'],
    [{ action: 'input_text', text: 'a' }, 'input_text needs it'],
  ])('%j fails with its cause', async (args, cause) =>
    expect((await session.call('control_browser', args)).error).toContain(cause),
  );

  test('a secret is masked in text, and painted over in a picture', async () => {
    const opened = await act('navigate', { url: outsideUrl });
    expect(opened).toMatchObject({
      snapshot_text: expect.stringContaining('Key [redacted]'),
      console: [expect.any(String)],
    });
    expect(JSON.stringify(opened)).not.toContain(SECRET);
    const { content, output } = await session.call('observe_browser', { action: 'screenshot' });
    const image = content[1];
    expect([image.mimeType, output.note]).toEqual(['image/jpeg', 'Secrets are painted over.']);
    const isDark = await (
      await newPage()
    ).evaluate(async (source) => {
      const picture = await createImageBitmap(await (await fetch(source)).blob());
      const canvas = new OffscreenCanvas(picture.width, picture.height).getContext('2d');
      canvas.drawImage(picture, 0, 0);
      return [60, 120, 300].map((y) => canvas.getImageData(50, y, 1, 1).data[0] < 50);
    }, `data:image/jpeg;base64,${image.data}`);
    expect(isDark).toEqual([true, true, false]);
  });

  test('a screenshot with a caption is on the next revision, which says whether the source has changed since', async () => {
    const captions = async () => (await work.get()).screenshots.map((one) => [one.caption, one.is_current]);
    await act('navigate', { url: `${site}/shop` });
    await look('screenshot', { caption: 'Before' });
    await work.replace('shop.html', 'Order', 'Your order');
    await work.finish();
    await act('reload');
    await look('screenshot', { caption: 'after' });
    await act('resize', { width: 390 });
    await look('screenshot', { caption: 'After' });
    expect(await captions()).toEqual([['Before', false]]);
    await work.finish();
    expect(await captions()).toEqual([
      ['Before', false],
      ['After', true],
    ]);

    const page = await newPage();
    await page.goto(`${shop.team.url}/console/sessions/${work.id}`);
    await page.getByLabel('Username').fill('lead');
    await page.getByLabel('Password').fill(PASSWORD);
    await page.keyboard.press('Enter');
    await shows(page, 'Taken on other source');
    const picture = page.getByRole('img', { name: 'After' });
    await picture.scrollIntoViewIfNeeded();
    await eventually(async () =>
      expect(await picture.evaluate((image: HTMLImageElement) => image.naturalWidth)).toBe(390),
    );
    await page.shot('screenshots');
    expect(page.problems).toEqual([]);

    for (let count = 2; count < 20; count++) await look('screenshot', { caption: `Number ${count}` });
    const tooMany = await session.fails('observe_browser', { action: 'screenshot', caption: 'One more' });
    expect(tooMany).toMatchObject({ error_kind: 'too_large' });
  });

  test("it keeps to the sandbox's network, and says what to install where there is none", async () => {
    const { token } = await shop.team.token('lead', { kind: 'runner' });
    const errorWith = async (client_id: string, settings: object) => {
      const runner = await startRunner(shop.team.url, { [client_id]: folder() }, { token, client_id, ...settings });
      const args = { project: client_id, action: 'navigate', url: outsideUrl };
      return (await shop.agent.call('control_browser', args).finally(() => runner.stop())).error;
    };
    expect(await errorWith('closed', { policy: { network: false } })).toContain('ERR_CONNECTION_REFUSED');
    expect(await errorWith('bare', { browser: { executable: 'no-such-browser' } })).toContain('install Chromium');
    expect(await errorWith('strict', { policy: { allow_raw_shell: false } })).toContain('turned the browser off');
  });
});
