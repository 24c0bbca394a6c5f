// Follows docs/getting-started.md, taking its commands, tool calls and buttons from the page itself. Only the forge, the
// port and the home folder differ. Installing takes minutes, so the build is linked here as `npm link` would link it:
// install.spec.ts and package.spec.ts cover the rest.
import { afterAll, expect, test } from '@jest/globals';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import MarkdownIt from 'markdown-it';
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { describeInBrowser, newPage, press } from '../../support/browser.js';
import { eventually } from '../../support/eventually.js';
import { folder, git } from '../../support/folders.js';
import { localForge } from '../../support/forge.js';

const PAGE = readFileSync('docs/getting-started.md', 'utf8');
const SHOWN = { origin: 'http://127.0.0.1:8080', remote: 'https://github.com/you/shop.git', home: '/home/you' };

/** What differs between two runs. Each keeps its shape, so that a missing or malformed one still shows. */
const VARYING: [RegExp, string][] = [
  [/\b(wc_(?:pat|sess|job|review)_)[\w…-]+/g, '$1ID'],
  [/\bcode=[\w-]+/g, 'code=CODE'],
  [/\b[\da-f]{7,40}\b/g, 'HASH'],
  [/\d{4}-\d\d-\d\dT[\d:.]+Z/g, 'TIME'],
];

const steps = PAGE.split(/^## \d\. .*$/m)
  .slice(1)
  .map((text) => {
    const fences = new MarkdownIt().parse(text, {}).filter(({ type }) => type === 'fence');
    const inLanguage = (name: string) => fences.flatMap(({ info, content }) => (info === name ? content : [])).join('');
    return { text: text.replace(/\s+/g, ' '), commands: inLanguage('sh'), output: inLanguage('text') };
  });

/** A line that is only `…` stands for lines that the page leaves out. */
function expectAsShown(printed: string, shown: string) {
  const steady = (text: string) => VARYING.reduce((all, [from, to]) => all.replace(from, to), text.trim());
  const parts = steady(shown).split(/^…$/m);
  const pattern = parts.map((part) => part.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')).join('[^]*');
  expect(steady(printed)).toMatch(new RegExp(`^${pattern}$`));
}

let sharing: ChildProcess | undefined;

afterAll(async () => {
  if (sharing?.kill('SIGINT')) await once(sharing, 'exit');
});

describeInBrowser('the getting-started page', () => {
  test('leads to a verified pull request, and shows what is really printed', async () => {
    const [install, project, share, ask, accept, verify, ...untested] = steps;
    expect([install.commands, untested]).toEqual(['npm ci && npm link\n', []]);
    const bin = folder();
    symlinkSync(resolve(JSON.parse(readFileSync('package.json', 'utf8')).bin.farhand), join(bin, 'farhand'));

    const forge = localForge([bin, process.env.PATH].join(delimiter));
    const remote = forge.create();
    const home = forge.env.HOME;
    const ownFolders = { XDG_STATE_HOME: undefined, XDG_DATA_HOME: undefined };
    const options = { cwd: home, env: { ...process.env, ...forge.env, ...ownFolders, FARHAND_ADDR: '127.0.0.1:0' } };
    const run = (commands: string) =>
      promisify(execFile)('bash', ['-ec', commands.replaceAll(SHOWN.remote, remote.address)], options);
    await run('git config --global user.name You; git config --global user.email you@example.com');
    expect(await run(project.commands)).toEqual({ stdout: '', stderr: '' });

    let [printed, log] = ['', ''];
    sharing = spawn('bash', ['-c', `exec ${share.commands}`], { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
    sharing.stdout.setEncoding('utf8').on('data', (chunk) => (printed += chunk));
    sharing.stderr.setEncoding('utf8').on('data', (chunk) => (log += chunk));
    await eventually(() => expect({ printed, log }).toEqual({ printed: expect.stringContaining('Ctrl-C'), log }));
    const [, mcpUrl, authorization] = /claude mcp add .* (http\S+) --header "Authorization: (.*)"/.exec(printed);
    const { origin } = new URL(mcpUrl);
    const asOnPage = (text: string) => text.replaceAll(origin, SHOWN.origin).replaceAll(home, SHOWN.home);
    expectAsShown(asOnPage(printed), share.output);

    const agent = new Client({ name: 'script', version: '1' });
    await agent.connect(
      new StreamableHTTPClientTransport(new URL(mcpUrl), { requestInit: { headers: { authorization } } }),
    );
    const call = async (name: string, args: Record<string, unknown>): Promise<string> => {
      const [{ text }] = (await agent.callTool({ name, arguments: args })).content;
      // On a busy machine the check outlasts its call.
      const [, job_id] = /execution_state=pending.*?(wc_job_[\w-]+)/s.exec(text) ?? [];
      return job_id ? call(name, { ...args, job_id }) : text;
    };
    const transcript = [];
    for (const [line, name, args] of ask.output.matchAll(/^> (\w+) (.*)$/gm))
      transcript.push(`${line}\n${(await call(name, JSON.parse(args))).trim()}`);
    await agent.close();
    expectAsShown(asOnPage(transcript.join('\n\n')), ask.output);

    const [signIn, work, accepting, confirming, opening, delivering] = Array.from(
      accept.text.matchAll(/\*\*(.+?)\*\*/g),
      ([, name]) => name,
    );
    const [, branch] = /the branch `(.+?)`/.exec(accept.text);
    const page = await newPage();
    const dialog = page.getByRole('dialog');
    await page.goto(/http\S+sign-in\S+/.exec(printed)[0]);
    await press(page, signIn);
    await page.getByRole('link', { name: work }).first().click();
    await press(page, accepting);
    await press(dialog, confirming);
    await press(page, opening);
    await dialog.getByLabel('Branch', { exact: true }).fill(branch);
    await press(dialog, delivering);
    const url = await page.getByRole('link', { name: 'View the pull request' }).getAttribute('href');
    expect(remote.requests()).toMatchObject([{ url, head: branch, base: 'main' }]);
    expect(git(join(home, 'shop'), 'status', '--short', '--branch')).toBe('## main...origin/main\n M sum.js\n');

    const { stdout, stderr } = await run(verify.commands.replaceAll(SHOWN.origin, origin));
    expectAsShown(stderr + stdout, verify.output);
    expect(stdout).toContain(`${git(remote.bare, 'rev-parse', branch).trim()}: proven`);
  });
});
