import { beforeAll, describe, expect, test } from '@jest/globals';
import { Caller } from '../../support/caller.js';
import { git } from '../../support/folders.js';
import { ADMIN_TOKEN } from '../../support/product.js';
import { type Team, api, startTeam } from '../../support/team.js';
import { sampleArguments } from '../../support/sample-arguments.js';
import { serverSurface } from '../../support/surface.js';

const { routes, tools, workflowTools, scopes } = serverSurface();

/** Each of these is open to anyone by design, or guards itself with a code, a link or a cookie. */
const WITHOUT_TOKEN = [
  'GET /',
  'GET /console',
  'GET /console/*',
  'GET /console/assets/:name',
  'GET /healthz',
  'GET /readyz',
  'GET /openapi.json',
  'GET /api/admin/openapi.json',
  'POST /api/pairing/enroll',
  'GET /artifacts/:token',
  'GET /.well-known/farhand-statement-key.pem',
  'GET /.well-known/oauth-protected-resource',
  'GET /.well-known/oauth-protected-resource/*',
  'GET /.well-known/oauth-authorization-server',
  'GET /.well-known/oauth-authorization-server/*',
  'POST /oauth/register',
  'POST /oauth/token',
  'POST /oauth/revoke',
  'GET /oauth/authorize',
  'GET /oauth/authorize/:uid',
  'GET /oauth/consent/:uid',
  'POST /oauth/consent/:uid',
  'GET /sign-in',
  'POST /sign-in',
  'POST /sign-out',
  'GET /sign-in/oidc',
  'GET /sign-in/oidc/callback',
  'GET /setup/:code',
  'POST /setup/:code',
  'GET /invitation/:code',
  'POST /invitation/:code',
  'GET /password',
  'POST /password',
];

let team: Team;
let dir: string;
let outsidersProject: string;
let outsider: Caller;
let viewer: Caller;
let developer: Caller;
let theirs: { project: string; session_id: string; job_id: string; client_id: string };
const lacking = new Map<string, string>();
const bySurface: Record<string, string> = { admin: ADMIN_TOKEN };

beforeAll(async () => {
  team = await startTeam();
  const owner = await team.user('owner');
  [outsider, viewer, developer] = [
    await team.user('outsider'),
    await team.user('viewer'),
    await team.user('developer'),
  ];
  const runner = await team.runner('owner', 'private-box');
  const { project } = runner;
  dir = runner.dir;
  outsidersProject = (await team.runner('outsider', 'own-box')).project;
  await team.grant(project, 'viewer', 'viewer');
  await team.grant(project, 'developer', 'developer');
  const { session_id } = await owner.ok('work_on_project', { project, instruction: 'A private plan' });
  const { job_id } = await owner.ok('run_job', { session_id, command: 'cat' });
  theirs = { project, session_id, job_id, client_id: 'private-box' };
  for (const scope of scopes)
    lacking.set(scope, (await team.token('owner', { scopes: scopes.filter((other) => other !== scope) })).token);
  bySurface.tools = owner.token;
  bySurface.runner = runner.issued.token;
  bySurface.account = (await team.token('owner', { scopes: ['account:manage'] })).token;
});

describe('routes', () => {
  test('the list of open routes names only routes that exist', () => {
    expect(routes).toEqual(expect.arrayContaining(WITHOUT_TOKEN));
  });

  test.each(routes.filter((route) => !WITHOUT_TOKEN.includes(route)))(
    '%s takes only its own kind of token',
    async (route) => {
      const request = route.replace(' /', ' ').replace(/:\w+/g, 'x');
      const status = async (token?: string) => (await api(team.url, token).send(request)).status;
      expect([await status(), await status('wc_pat_of-no-one-at-all')]).toEqual([401, 401]);
      const own = /\/(admin|account|console|metrics)\b/.exec(route)?.[1] ?? 'tools';
      for (const [surface, token] of Object.entries(bySurface))
        expect([surface, (await status(token)) === 403]).toEqual([surface, surface !== own]);
    },
  );
});

describe.each(tools.map((tool) => [tool.name, tool] as const))('%s', (name, tool) => {
  const over = (token?: string) => (toolName: string, params: object) =>
    api(team.url, token).send('POST api/tools/call', { tool: toolName, params });

  test('needs a token, and each of its scopes under each of its names', async () => {
    expect((await over()(name, {})).status).toBe(401);
    expect((await new Caller(team.url, 'wc_pat_unknown').rpc('tools/call', { name })).status).toBe(401);
    const isOpenToAnyToken = ['call_runtime_tool', 'tool_manifest'].includes(name);
    expect(tool.scopes.length > 0).toBe(!isOpenToAnyToken);
    for (const scope of tool.scopes) {
      const caller = new Caller(team.url, lacking.get(scope));
      for (const alias of [name, ...(tool.aliases ?? [])]) {
        const { status, body } = await over(caller.token)(alias, {});
        expect([status, body.output.error_kind]).toEqual([403, 'insufficient_scope']);
        expect((await caller.fails(alias)).error_kind).toBe('insufficient_scope');
      }
      expect((await caller.fails('call_runtime_tool', { tool: name })).error_kind).toBe('insufficient_scope');
    }
  });

  test('tells another user nothing', async () => {
    const invented = {
      project: 'agent:nowhere-box:none',
      session_id: 'wc_sess_none',
      job_id: 'wc_job_0000000000000000',
      client_id: 'nowhere-box',
    };
    const [real, unreal] = [theirs, invented].map((ids) => sampleArguments(tool, ids, outsidersProject));
    for (const [at, args] of real.entries()) {
      const named = Object.values(theirs).filter((id) => JSON.stringify(args).includes(id));
      if (named.length === 0 && tool.effect !== 'read') continue;
      const [answer, control] = [await outsider.call(name, args), await outsider.call(name, unreal[at])];
      const shown = named.reduce((raw, id) => raw.replaceAll(id, ''), answer.raw);
      for (const secret of [...Object.values(theirs), dir, 'private plan']) expect(shown).not.toContain(secret);
      expect(answer.output.error_kind).toBe(control.output.error_kind);
      const onlyFilters = name === 'list_projects' && args.client_id;
      if (named.length > 0 && !onlyFilters)
        expect([args, answer.raw]).toEqual([
          args,
          expect.stringMatching(/unknown_(project|session_id|agent)|job_not_found/),
        ]);
    }
  });

  if (['read', 'record'].includes(tool.effect) && tool.role === 'viewer') return;
  test('is beyond a member whose role is too low', async () => {
    const member = tool.role === 'maintainer' ? developer : viewer;
    const attempts = sampleArguments(tool, theirs, theirs.project).filter((args) =>
      Object.values(theirs).some((id) => JSON.stringify(args).includes(id)),
    );
    expect(attempts.length > 0 || name === 'call_runtime_tool').toBe(true);
    for (const args of attempts)
      expect([args, (await member.fails(name, args)).error_kind]).toEqual([
        args,
        expect.stringMatching(/^(permission_denied|unknown_agent)$/),
      ]);
    expect(git(dir, 'status', '--porcelain')).toBe('');
  });
});

describe('/mcp/workflows', () => {
  const at = (token: string) => new Caller(team.url, token).at('/mcp/workflows');
  let session_index: string;

  beforeAll(async () => {
    const start = { workflow_id: 'fix-bug', session_id: theirs.session_id, user_request: 'A private plan' };
    ({ session_index } = await at(bySurface.tools).ok('start_session', start));
  });

  test('is among the routes that were tried', () => {
    expect([routes.includes('POST /mcp/workflows'), workflowTools.length]).toEqual([true, 18]);
  });

  describe.each(workflowTools.map((tool) => [tool.name, tool] as const))('%s', (name, tool) => {
    const attempts = (ids: typeof theirs & { session_index: string }) =>
      sampleArguments(tool, ids, outsidersProject).filter((args) =>
        Object.values(ids).some((id) => JSON.stringify(args).includes(id)),
      );

    test('needs a token, and each of its scopes', async () => {
      expect((await at('wc_pat_unknown').rpc('tools/call', { name })).status).toBe(401);
      expect(tool.scopes).not.toEqual([]);
      for (const scope of tool.scopes) {
        const { status, raw } = await at(lacking.get(scope)).rpc('tools/call', { name });
        expect([status, raw]).toEqual([403, expect.stringContaining('insufficient_scope')]);
      }
    });

    test("tells another user nothing, and keeps even the project's members from a run that is not theirs", async () => {
      const real = attempts({ ...theirs, session_index });
      const unreal = attempts({
        ...theirs,
        project: 'agent:nowhere-box:none',
        session_id: 'wc_sess_none',
        session_index: 'NONE22',
      });
      expect(real.length > 0).toBe(name !== 'health_check');
      for (const [index, args] of real.entries()) {
        const [answer, control] = [
          await at(outsider.token).fails(name, args),
          await at(outsider.token).fails(name, unreal[index]),
        ];
        expect([args, answer.error_kind]).toEqual([args, expect.stringMatching(/^unknown_(run|project|session_id)$/)]);
        expect(answer.error_kind).toBe(control.error_kind);
        for (const secret of [dir, 'private plan', 'fix-bug']) expect(JSON.stringify(answer)).not.toContain(secret);
        if (args.session_index) expect((await at(developer.token).fails(name, args)).error_kind).toBe('unknown_run');
        else if (tool.effect !== 'read')
          expect((await at(viewer.token).fails(name, args)).error_kind).toBe('permission_denied');
      }
    });
  });

  test("reading a project's workflows, and making a planning folder, take the project's scopes", async () => {
    const { project } = theirs;
    const unread = await at(lacking.get('project:read')).fails('list_workflows', { project });
    const unmade = await at(lacking.get('project:write')).fails('start_session', {
      workflow_id: 'fix-bug',
      session_id: theirs.session_id,
    });
    expect([unread.required_scopes, unmade.required_scopes]).toEqual([['project:read'], ['project:write']]);
  });
});
