import { beforeAll } from '@jest/globals';
import { join } from 'node:path';
import { folder } from '../../support/folders.js';
import { localForge } from '../../support/forge.js';
import { startRunner } from '../../support/product.js';
import { reviewing } from '../../support/reviewing.js';
import { startTeam } from '../../support/team.js';
import { signedIn } from '../../support/visitor.js';
import { PATH } from '../validation/workbench.js';

export const LINES = Array.from({ length: 20 }, (_, n) => `line ${n + 1}\n`).join('');

/** A project whose test fails until `a - b` becomes `a + b`. */
export const SUM = {
  'package.json': '{"scripts":{"test":"node --test"}}',
  'sum.js': 'exports.sum = (a, b) => a - b;\n',
  'sum.test.js':
    "require('node:test')('adds', () => require('node:assert').equal(require('./sum.js').sum(1, 2), 3));\n",
};

/** A team for one suite, in which `lead` owns a runner and a forge, and each folder becomes a project. */
export function workshop() {
  let count = 0;
  const shop = { team: undefined, agent: undefined, lead: undefined, runner: undefined, forge: undefined, open, work };
  beforeAll(async () => {
    const team = await startTeam();
    const [agent, lead, forge] = [
      await team.user('lead', { email: 'lead@example.com' }),
      await signedIn(team, 'lead'),
      localForge(PATH),
    ];
    const settings = {
      token: (await team.token('lead', { kind: 'runner' })).token,
      policy: { allowed_roots: [join(folder(), '..')] },
      snapshots: { max_file_mb: 1 },
      coding_agents: [{ id: 'scribe', command: ['true'] }],
    };
    Object.assign(shop, { team, agent, lead, forge, runner: await startRunner(team.url, {}, settings, forge.env) });
  });

  async function open(project: string, instruction = 'Do it') {
    const session = await shop.agent.session(project, { instruction });
    const id = session.opened.session_id;
    const replace = (path: string, old_text: string, new_text: string) =>
      session.ok('edit_project_files', { changes: [{ path, edits: [{ old_text, new_text }] }] });
    const finish = (args = {}) => session.ok('finish_coding_task', args);
    return {
      project,
      session,
      id,
      replace,
      finish,
      ...reviewing(shop.lead, id),
      as: (person) => reviewing(person, id),
    };
  }

  async function work(dir: string, instruction?: string) {
    const registration = { client_id: 'workstation', id: `p${++count}`, name: 'shop', path: dir };
    return open((await shop.agent.ok('register_project', registration)).project, instruction);
  }
  return shop;
}
