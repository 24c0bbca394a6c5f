import { expect, test } from '@jest/globals';
import { movableClock, sweep } from '../../support/clock.js';
import { query } from '../../support/database.js';
import { reviewing } from '../../support/reviewing.js';
import { startTeam } from '../../support/team.js';
import { signedIn } from '../../support/visitor.js';

test('a full board holds no expiry up, and a closed session keeps its rule and its delivery', async () => {
  const clock = movableClock();
  const team = await startTeam({ ...clock.env, FARHAND_AUDIT_RETENTION_DAYS: '30' });
  const [lead, helper] = [await team.user('lead'), await team.user('helper')];
  const { project, stop } = await team.runner('lead', 'box');
  const goTo = async (day: number) => {
    clock.setAhead(day * 86_400_000);
    await sweep(team);
  };
  await team.grant(project, 'helper', 'developer');
  const [full, helped] = [await lead.session(project), await lead.session(project)];
  for (let n = 0; n < 200; n++) await full.ok('post_session_message', { kind: 'todo', message: `Todo ${n}` });
  await helper.ok('write_project_file', { project, path: 'mine.txt', content: 'b' });
  const as = async (name: string) => reviewing(await signedIn(team, name), helped.opened.session_id);
  const early = await as('lead');
  await early.revise();
  await early.accept();

  for (const day of [24, 32]) await goTo(day);
  expect(await query(team, 'SELECT id FROM sessions WHERE closed')).toHaveLength(2);
  expect(await team.audit({ actor: 'helper' })).toMatchObject([{ target: 'mine.txt' }]);

  await goTo(60.9);
  await stop();
  await (await as('lead')).done('delivery', { branch: 'accepted', message: 'Do it' });
  await goTo(61.1);
  expect(await query(team, 'SELECT id FROM sessions')).toEqual([{ id: helped.opened.session_id }]);
});
