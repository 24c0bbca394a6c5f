import { afterAll, beforeAll, beforeEach, describe, expect, it } from '@jest/globals';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../../support/eventually.js';
import { folder, repository } from '../../support/folders.js';
import { startRunner } from '../../support/product.js';
import { startTeam } from '../../support/team.js';
import { signedIn } from '../../support/visitor.js';
import { run } from '../jobs/support.js';
import { ADDRESS, TOKEN, startIsland } from './island.js';
import { BACK_ENDS, describeOnLinux, printed, succeeding, userWith } from './support.js';

const CURL = 'curl -fsS --max-time 20';
const INSTALL = 'npm install --no-audit --no-fund --no-update-notifier --fetch-retries 0';
const dial = (host: string, port: number) => `cat < /dev/tcp/${host}/${port}`;
const serve = (port: number) =>
  `setsid node -e "http.createServer((_, to) => to.end('dev')).listen(${port})" >/dev/null 2>&1 &
   until ${CURL} localhost:${port} 2>/dev/null; do sleep 0.1; done`;

describeOnLinux('the network, on an island', () => {
  let team, owner, island;
  let runners = 0;

  async function start({ files = {}, env = {}, policy = {} } = {}) {
    const client_id = `box-${++runners}`;
    const { token } = await team.token('lead', { kind: 'runner', client_id });
    const dir = repository({ 'package.json': '{}', '.gitignore': 'node_modules\n' });
    const variables = { ...userWith(folder(files)), ...island.trust, ...env };
    const runner = await startRunner(team.url, { shop: dir }, { client_id, token, policy }, variables, island.wrapper);
    return { dir, runner, work: owner.with({ project: runner.projects[0] }) };
  }

  beforeAll(async () => {
    team = await startTeam();
    owner = await team.user('lead');
    island = await startIsland(team.url);
  });
  beforeEach(() => void island.arrivals());
  afterAll(() => island.close());

  describe.each(BACK_ENDS)('under %s', (backEnd, path) => {
    let dir, runner, work;
    beforeAll(async () => void ({ dir, runner, work } = await start({ env: { PATH: path() } })));

    it('installs from a well-known registry', async () => {
      await printed(work, `${INSTALL} left`);
      expect(existsSync(join(dir, 'node_modules/left/package.json'))).toBe(true);
    });

    it('reaches no other host, by name, by address or by a lookup', async () => {
      expect((await run(work, `${CURL} https://other.test`)).sandbox_note).toMatch(
        /^The sandbox refused other\.test\. /,
      );
      const attempts = [
        `${CURL} http://other.test`,
        `${CURL} http://${ADDRESS}`,
        `${CURL} --resolve other.test:80:$(getent ahostsv4 registry.npmjs.org | awk '{print $1; exit}') http://other.test/ --request-target http://other.test/`,
        dial('db.corp.test', 5432),
        dial('registry.npmjs.org', 5432),
        `echo x > /dev/udp/${ADDRESS}/53`,
        'getent hosts stolen.other.test',
      ];
      expect([await succeeding(work, attempts), island.arrivals()]).toEqual([[], []]);
      expect(await island.visit('https://other.test')).toBe('This is other.test.');
    });

    it('fails to find a registry that the machine cannot find, and blames no rule', async () => {
      const { exit_code, sandbox_note } = await run(work, `${CURL} https://pypi.org`);
      expect([exit_code, sandbox_note]).toEqual([6, undefined]);
    });

    it('shares loopback both ways, and keeps a dev server through a restart of the runner', async () => {
      const port = 3000 + backEnd.length;
      expect(await printed(work, dial('localhost', 5432))).toBe('database at 127.0.0.1\n');
      await printed(work, serve(port));
      await eventually(async () => expect(await island.visit(`http://localhost:${port}`)).toBe('dev'));
      await runner.kill();
      await runner.start();
      expect(await printed(work, `${CURL} localhost:${port}`)).toBe('dev');
      await printed(work, 'pkill node');
      await eventually(() => expect(island.visit(`http://localhost:${port}`)).rejects.toThrow('Failed to connect'));
    });
  });

  it("installs from a company's registry with a token that it never sees, and cannot publish with it", async () => {
    const npmrc = `registry=https://packages.corp.test/npm/\r\n//packages.corp.test/npm/:_authToken=\${NPM_TOKEN}\r\n`;
    const { work } = await start({ files: { '.npmrc': npmrc }, env: { NPM_TOKEN: TOKEN } });
    await printed(work, `${INSTALL} left`);
    expect(await printed(work, '(cat ~/.npmrc; env) | tr a-z A-Z')).not.toContain(TOKEN.toUpperCase());
    const misuses = ['-X PUT https://packages.corp.test/npm/left', 'https://packages.corp.test/admin'];
    expect(
      await succeeding(
        work,
        misuses.map((words) => `${CURL} ${words}`),
      ),
    ).toEqual([]);
    expect(island.arrivals()).toEqual([
      'GET packages.corp.test/npm/left signed',
      'GET packages.corp.test/npm/left/-/left.tgz signed',
      'PUT packages.corp.test/npm/left',
      'GET packages.corp.test/admin',
    ]);
  });

  it.each(['proxy.corp.test', '127.0.0.1', ADDRESS])(
    "installs through a company's proxy at %s, and no further",
    async (host) => {
      const proxy = `http://staff:${TOKEN}@${host}:3128`;
      const { work } = await start({
        env: { HTTPS_PROXY: proxy, NO_PROXY: host === '127.0.0.1' ? 'localhost' : host },
      });
      await printed(work, `${INSTALL} left`);
      expect(island.arrivals()).toContain('CONNECT registry.npmjs.org:443');
      expect(await printed(work, 'env | tr a-z A-Z')).not.toContain(TOKEN.toUpperCase());
      const attempts = [`${CURL} https://other.test`, `${CURL} --proxy ${proxy} http://other.test`];
      expect([await succeeding(work, attempts), island.arrivals()]).toEqual([[], []]);
    },
  );

  it("trusts a proxy with TLS by the machine's authorities, and passes it by for a range in NO_PROXY", async () => {
    const env = { HTTPS_PROXY: `https://staff:${TOKEN}@proxy.corp.test:3129`, NO_PROXY: '192.0.2.0/24' };
    const { work } = await start({ env, policy: { allowed_hosts: [`${ADDRESS}:5432`] } });
    await printed(work, `${CURL} https://registry.npmjs.org`);
    expect(await printed(work, dial(ADDRESS, 5432))).toBe(`database at ${ADDRESS}\n`);
    expect(island.arrivals()).toEqual(['CONNECT registry.npmjs.org:443', 'GET registry.npmjs.org/']);
  });

  it('reaches only the listed hosts when the network is off', async () => {
    const { work } = await start({ policy: { network: false, allowed_hosts: ['DB.corp.test:5432'] } });
    const attempts = [dial('db.corp.test', 5432), dial('localhost', 5432), `${CURL} https://registry.npmjs.org`];
    expect(await succeeding(work, attempts)).toEqual([attempts[0]]);
  });

  it('opens a host for one run, or for the project until that is withdrawn', async () => {
    const { work } = await start({ policy: { allow_asking: true } });
    const { api } = await signedIn(team, 'lead');
    const command = `${CURL} https://other.test`;
    const granted = async (extent: string) => {
      const { suggested_call } = await run(work, command);
      const { approval_id } = await work.fails(suggested_call.tool, suggested_call.arguments);
      await api.ok(`POST console/approvals/${approval_id}/grant`, { extent });
      return approval_id;
    };
    await granted('once');
    expect(await succeeding(work, [`${command}/else`, command, command])).toEqual([command]);
    const id = await granted('project');
    expect(await succeeding(work, [`${command}/else`, command])).toHaveLength(2);
    const { key } = (await api.ok('GET console/projects')).find(({ id }) => id === work.defaults.project);
    await api.ok(`DELETE console/projects/${key}/grants/${id}`);
    expect(await succeeding(work, [command])).toEqual([]);
  });
});
