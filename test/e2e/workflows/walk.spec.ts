import { describe, expect, test } from '@jest/globals';
import { folder, writeFiles } from '../../support/folders.js';
import { runFarhand } from '../../support/processes.js';
import { PRESS, activity, checkpoint, is, option, workflow } from './press.js';
import { SURVEY } from './survey.js';

async function farhand(...args: string[]) {
  const { code, stdout } = await runFarhand(['workflow', ...args, '--json']);
  return { code, ...JSON.parse(stdout || '{}') };
}

describe('walk', () => {
  test('completes in either mode, and --gate exits with 3 once it has grown', async () => {
    const root = folder(PRESS);
    const walk = (...flags) => farhand('walk', 'press', '--root', root, ...flags);
    const [fresh, one, ungated] = await Promise.all([
      walk('--mode', 'fresh', '--save-baseline', '--redispatch'),
      walk('--choose', 'accept=stop'),
      walk('--gate', 'none.json'),
    ]);
    expect(fresh).toMatchObject({
      code: 0,
      completed: true,
      activities: ['draft', 'proof', 'print', 'complete'],
      contexts: 3,
    });
    expect(fresh.by_tool).toMatchObject({ get_technique: { calls: 1 }, get_resource: { calls: 1 } });
    expect(fresh.redispatch.by_reference).toBeLessThan(fresh.redispatch.fresh / 2);
    expect([one.activities, one.contexts, ungated.code]).toEqual([['draft', 'proof'], 1, 2]);

    expect(await walk('--mode', 'fresh', '--gate', '--label=same')).toMatchObject({
      ...{ code: 0, label: 'same', gate: { change_percent: 0 } },
      vsReference: { deliveryCostIndex: { current: fresh.characters, reference: fresh.characters, relative: 100 } },
    });
    writeFiles(root, { 'press/resources/style.md': PRESS['press/resources/style.md'] + 'More words. '.repeat(20) });
    const [grown, uncompared, saving] = await Promise.all([
      walk('--mode', 'fresh', '--gate'),
      walk('--mode', 'fresh', '--no-compare', '--min-saving-pct=100'),
      walk('--gate', '--min-saving-pct=50'),
    ]);
    expect(grown).toMatchObject({ code: 3, gate: { passed: false } });
    expect(grown.vsReference.deliveryCostIndex.relative).toBeGreaterThan(101);
    expect([uncompared.code, uncompared.vsReference, uncompared.saving_gate.passed]).toEqual([3, undefined, false]);
    expect(saving).toMatchObject({ code: 0, saving_gate: { minimum: 50, passed: true } });
  });

  test('gives each branch a worker, and makes up the lists and results that lead on', async () => {
    const walked = await farhand('walk', 'survey', '--root', folder(SURVEY), '--mode', 'fresh');
    expect(walked).toMatchObject({
      completed: true,
      activities: ['plan', 'lint', 'probe', 'probe', 'report'],
      contexts: 6,
    });
  });

  test('finds the results that lead out of a cycle, and says so when there are none', async () => {
    const all = (...conditions) => ({ type: 'and', conditions });
    const root = folder({
      'maze/workflow.yaml': workflow('maze', { initialActivity: 'a' }),
      'maze/activities/1-a.yaml': activity('a', {
        steps: [
          checkpoint('opened', [option('quit', { transitionTo: '__terminal__' }), option('on')], {
            when: 'page_count > 2',
          }),
        ],
        transitions: [
          { to: 'a', isDefault: true },
          { to: 'b', condition: all(is('page_count', 5, '>'), is('report.kind', 'ok'), is('found.length', 0)) },
        ],
      }),
      'maze/activities/2-b.yaml': activity('b', {
        steps: [checkpoint('way', [option('back', { transitionTo: 'a' }), option('out', { transitionTo: 'c' })])],
      }),
      'maze/activities/3-c.yaml': activity('c'),
      'trap/workflow.yaml': workflow('trap'),
      'trap/activities/1-a.yaml': activity('a', { transitions: [{ to: 'gone' }] }),
    });
    const [maze, trap] = await Promise.all(['maze', 'trap'].map((id) => farhand('walk', id, '--root', root)));
    expect(maze).toMatchObject({ completed: true, activities: ['a', 'b', 'c'] });
    expect(trap).toMatchObject({ code: 2, completed: false, error: expect.stringMatching(/No result of a/) });
  });
});
