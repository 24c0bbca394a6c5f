import { Users } from '@farhand/identity';
import { WorkflowConsole } from '@farhand/workflows';
import { Logger } from '@nestjs/common';
import { readSettings } from '../../../apps/server/src/settings/server-settings.js';
import { createServer } from '../../../apps/server/src/start-server.js';
import { Caller } from '../../support/caller.js';
import { databaseOf } from '../../support/database.js';
import { folder, git } from '../../support/folders.js';
import { ADMIN_TOKEN, connect } from '../../support/product.js';
import { api } from '../../support/team.js';
import { brokenShop } from '../coding/shop.js';
import { finished } from '../validation/workbench.js';

/** Four users and the owner's project. The server runs in this process, so that tests can act as the console does. */
export async function hostedTeam(definitions: Record<string, string>) {
  Logger.overrideLogger(['error']);
  const dataDir = folder();
  const settings = { TOKEN: ADMIN_TOKEN, WORKFLOWS_DIR: folder(definitions), DATABASE_URL: await databaseOf(dataDir) };
  const app = await createServer({ settings: readSettings((name) => settings[name]), dataDir });
  await app.listen(0, '127.0.0.1');
  const url = await app.getUrl();
  const people = app.get(WorkflowConsole);
  const admin = api(`${url}/api/admin`, ADMIN_TOKEN);
  const users = {};
  for (const username of ['owner', 'developer', 'viewer', 'outsider']) {
    await admin.ok('POST users', { username });
    const caller = new Caller(url, (await admin.ok('POST tokens', { username })).token);
    const person = { ownerId: (await app.get(Users).named(username)).id, name: username, isPerson: true };
    users[username] = { person, caller, flows: caller.at('/mcp/workflows') };
  }
  const dir = brokenShop();
  const { token } = await admin.ok('POST tokens', { username: 'owner', kind: 'runner', client_id: 'box' });
  const { project } = await connect(url, dir, { clientId: 'box', key: token });
  for (const role of ['developer', 'viewer']) await admin.ok(`PUT projects/${project}/members/${role}`, { role });

  async function answerIn(runId: string, option: string, { person } = users.owner) {
    const { ticket } = (await people.describe(users.owner.person, runId)).checkpoint;
    return people.answer(person, runId, { ticket, option });
  }

  async function follow(id: string) {
    git(dir, 'checkout', '--quiet', '.');
    const session = await users.owner.caller.session(project, { workflow: id });
    const runId = (await people.list(users.owner.person, { sessionId: session.opened.session_id }))[0].id;
    return {
      ...{ session, runId },
      step: (args = {}) => session.ok('workflow_step', args),
      refused: (args) => session.fails('workflow_step', args),
      answer: (option, user = users.developer) => answerIn(runId, option, user),
      prove: () => prove(session),
    };
  }

  return { app, url, admin, dir, project, people, users, answerIn, follow };
}

export async function prove(session: Caller) {
  const check = await finished(session, { action: 'test' });
  if (!check.success) throw new Error(`The tests failed: ${JSON.stringify(check)}`);
  await session.ok('show_changes', { since: 'session', include_diff: true });
}
