import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { folder, writeFiles } from '../../support/folders.js';
import { runFarhand } from '../../support/processes.js';
import { serve } from './client.js';
import { PRESS, PRESS_FILE, activity, checkpoint, option, technique, use, workflow } from './press.js';
import { SURVEY } from './survey.js';

let root, workspace, data, server;
const WINDOW = { context_tokens: 200_000 };
const parts = (text: string) =>
  text
    .split('\n\n---\n\n')
    .slice(0, 2)
    .map((part) => parse(part));

beforeAll(async () => {
  [root, workspace, data] = [folder(PRESS), folder(), folder()];
  server = await serve('--root', root, '--workspace', workspace, '--data', data);
});
afterAll(() => server.client.close());

async function at(target: 'draft' | 'proof', more = {}) {
  const run = await server.start('press', more);
  await run.go('draft');
  if (target === 'proof') await run.go('proof', { page_count: 2, draft_pages: ['one', 'two'] });
  return run;
}

describe('the surface', () => {
  test("has workflow-server's 18 tools, and its schemas as they are shipped", async () => {
    const { tools } = await server.client.listTools();
    expect(tools.map(({ name }) => name).join(' ')).toBe(
      'discover dispatch_child get_activity get_resource get_technique get_trace get_workflow get_workflow_status ' +
        'health_check inspect_session list_workflows next_activity present_checkpoint record_usage respond_checkpoint ' +
        'resume_checkpoint start_session yield_checkpoint',
    );
    expect(tools.filter(({ description }) => description.length > 300)).toEqual([]);
    const [all, ...each] = (await server.client.listResources()).resources;
    expect([all.uri, each.length]).toEqual(['workflow-server://schemas', 6]);
    for (const { uri, name } of each) {
      const { contents } = await server.client.readResource({ uri });
      // If this fails, run `npm run schemas`.
      expect(JSON.parse(contents[0].text)).toEqual(JSON.parse(readFileSync(`schemas/${name}.schema.json`, 'utf8')));
    }
    expect(await server.text('discover')).toMatch(/^# Begin\nCall start_session/);
    expect((await server.ok('list_workflows')).workflows.map(({ id }) => id)).toEqual(['press', 'shop']);
    expect(await server.ok('health_check')).toMatchObject({ workflows_available: 2, enforcement: 'refuse' });
  });
});

describe('loading', () => {
  test('a technique is found by its activity, then in meta, and is composed with its contracts', async () => {
    const run = await at('draft');
    const [bundle, definition] = parts(await run.text('get_activity', WINDOW));
    expect(Object.values(bundle.step_techniques).map(({ id }) => id)).toEqual(['press::draft::write', 'meta::count']);
    expect(bundle.rules).toEqual({ 'care-one': 'Mind the ink.', 'care-two': 'Mind the paper.' });
    expect(definition.steps[3]).toMatchObject({ message: 'Cut {page_count} pages?', condition: 'page_count > 10' });
    expect(definition).toMatchObject({
      activity_rules: ['Keep the layout.'],
      artifactPrefix: '01',
      gates: { rush: false },
    });

    await run.go('proof');
    expect(parse(await run.text('get_technique', { step_id: 'spell' }))).toEqual({
      id: 'press::copy::spell',
      capability: 'Find misspellings.',
      inputs: { page_text: '(optional) The text.', locale_code: 'Dictionary. (default `en-GB`)' },
      inherited_inputs: { 'press::TECHNIQUE': { house_name: 'The publisher.' } },
      outputs: { typo_report: '(artifact `typos.json`, audience `agent`)' },
      protocol: {
        Initial: 'Wash hands.',
        Scan: ['Mind the [rules](press/style#spelling--grammar).', 'And names.'],
        Final: 'Tidy up.',
      },
      inherited_rules: { 'press::TECHNIQUE': { dashes: 'Short dashes.' }, 'press::copy': { quotes: 'Curly quotes.' } },
      source: { page_text: 'template' },
      destination: { typo_report: 'page_typos' },
      resource_refs: ['press/style#spelling--grammar'],
    });
    expect(parts(await run.text('get_workflow'))[1].rules).toEqual(['Be brief.', 'Be kind.']);
  });

  test('a resource is found by file or name, and a section by either spelling of its anchor', async () => {
    const run = await at('draft');
    for (const resource_id of [
      'style#spelling-grammar',
      'press/style.md#spelling--grammar',
      'house-style#spelling-grammar',
    ])
      expect(await run.text('get_resource', { resource_id })).toMatch(
        /\n\n## Spelling[^]*Not a heading[^]*As given\.$/,
      );
    expect(await run.fails('get_resource', { resource_id: 'style#not-a-heading' })).toMatch(
      /It has: style, spelling-grammar, names, layout/,
    );
    for (const resource_id of ['bootstrap-protocol', '../meta/resources/bootstrap-protocol'])
      expect(await run.fails('get_resource', { resource_id })).toMatch(/no resource/);
  });

  test('files with CRLF and a BOM load alike, a change is seen at once, and an error names its line', async () => {
    const saved = (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
    writeFiles(root, {
      'old.yaml': saved(workflow('old')),
      'old/activities/1-café.yaml': saved(activity('café', { steps: [use('brew')] })),
      'old/activities/2-bad.yaml':
        'id: bad\nversion: 1.0.0\nname: Bad\nsteps:\n  - kind: action\n    id: a\n    colour: red\n',
      'old/techniques/brew.md': saved(technique('Brew.', '## Protocol\n1. Grind\n2. Pour\n')),
    });
    const run = await server.start('old');
    expect(parts(await run.text('get_workflow'))[1].activity_load_errors).toEqual([
      expect.stringMatching(/^old\/activities\/2-bad.yaml:7: .*colour/),
    ]);
    await run.go('café');
    expect(parse(await run.text('get_technique')).protocol).toEqual(['Grind', 'Pour']);
    writeFiles(root, { 'old/techniques/brew.md': technique('Brew.', '## Input\n') });
    expect(await run.fails('get_technique')).toMatch(/brew.md:7: write "## Inputs"/);
    writeFiles(root, { 'old.yaml': 'id: old\ntitle: Old\nversion: 1.0.0\nactivities:\n  - shop/99-none.yaml\n' });
    expect(await run.fails('get_workflow')).toMatch(/old.yaml:5: there is no activity file/);
    expect((await run.ok('get_workflow_status')).current_activity).toBe('café');
  });
});

describe('enforcement', () => {
  test('skipping ahead is refused with the legal moves, and changes nothing', async () => {
    const run = await server.start('press');
    expect(await run.fails('next_activity', { activity_id: 'proof' })).toMatch(/Legal now: draft/);
    await run.go('draft');
    for (const activity_id of ['complete', '__terminal__', 'nowhere'])
      expect(await run.fails('next_activity', { activity_id, variables_changed: { is_urgent: true } })).toMatch(
        /Legal now: proof[^]*illegal_transition/,
      );
    expect(await run.ok('get_workflow_status')).toMatchObject({
      status: 'active',
      current_activity: 'draft',
      variables: { is_urgent: false },
    });
  });

  test('conditions decide the way, decisions first, and the status is true at the end', async () => {
    const run = await at('proof');
    expect(await run.fails('next_activity', { activity_id: 'draft' })).toMatch(/no answer: accept/);
    expect(await run.fails('next_activity', { activity_id: 'print' })).toMatch(/unless edits_kept == true/);
    expect((await run.answer('accept', 'keep', { current_page: 'one' })).effect.setVariable).toEqual({
      edits_kept: true,
      kept_page: 'one',
    });
    expect(await run.fails('next_activity', { activity_id: 'draft' })).toMatch(/Legal now: print/);
    expect(
      await run.fails('next_activity', { activity_id: 'print', variables_changed: { needs_lawyer: true } }),
    ).toMatch(/Legal now: legal/);
    await run.go('print');
    expect(await run.text('get_technique')).toMatch(/shop::ink/);
    await run.go('complete');
    expect((await run.ok('get_workflow_status')).status).toBe('completed');
    expect(parts(await run.text('get_activity', WINDOW))[1].name).toBe('Done');
    await run.go('__terminal__');
    expect(await run.fails('next_activity', { activity_id: 'draft' })).toMatch(/run_completed/);
  });

  test("a loop's checkpoint asks on each pass, up to a bound that entering again does not lift", async () => {
    const run = await at('proof');
    expect((await run.answer('accept', 'keep')).checkpoint_id).toBe('accept#1');
    expect((await run.ok('yield_checkpoint', { checkpoint_id: 'accept#1' })).status).toBe('replayed');
    expect((await run.answer('accept', 'stop')).checkpoint_id).toBe('accept#2');
    expect((await run.go('proof')).resumed).toBe(true);
    for (const checkpoint_id of ['accept', 'accept#more'])
      expect(await run.fails('yield_checkpoint', { checkpoint_id })).toMatch(/loop_bound_reached/);
    const step_manifest = Array(3).fill({ step_id: 'spell', output: 'none' });
    expect(await run.fails('next_activity', { activity_id: '__terminal__', step_manifest })).toMatch(/at most 2 times/);
    expect(await run.fails('next_activity', { activity_id: 'print' })).toMatch(/Legal now: __terminal__/);
    expect((await run.go('__terminal__')).status).toBe('completed');
  });

  test("the server judges a checkpoint's condition, and an open one locks the run", async () => {
    const run = await at('draft');
    await run.ok('yield_checkpoint', { checkpoint_id: 'too-long', variables_changed: { page_count: 3 } });
    expect(await run.fails('get_activity', WINDOW)).toMatch(/still active/);
    expect(await run.fails('resume_checkpoint')).toMatch(/still active/);
    expect((await run.ok('get_workflow_status')).status).toBe('blocked');
    expect(await run.fails('respond_checkpoint', { option_id: 'cut' })).toMatch(/gate_closed/);
    expect((await run.ok('respond_checkpoint', { condition_not_met: true })).dismissed).toBe(true);

    expect(await run.fails('next_activity', { activity_id: 'proof', variables_changed: { page_count: 30 } })).toMatch(
      /no answer: too-long/,
    );
    await run.ok('yield_checkpoint', { checkpoint_id: 'too-long', variables_changed: { page_count: 30 } });
    expect((await run.ok('present_checkpoint')).message).toBe('Cut 30 pages?');
    for (const wrong of [{ condition_not_met: true }, { auto_advance: true }, { option_id: 'burn' }, {}])
      await run.fails('respond_checkpoint', wrong);
    await run.ok('respond_checkpoint', { option_id: 'cut' });
    expect(await run.ok('resume_checkpoint')).toMatchObject({ status: 'resumed', resolved_option: 'cut' });
    expect((await run.ok('yield_checkpoint', { checkpoint_id: 'too-long' })).status).toBe('replayed');

    expect(
      await run.fails('next_activity', { activity_id: 'proof', step_manifest: [{ step_id: 'rush', output: 'x' }] }),
    ).toMatch(/gate is closed/);
    const { _meta } = await run.raw('next_activity', {
      activity_id: 'proof',
      step_manifest: [{ step_id: 'count' }, { step_id: 'what', output: 1 }],
    });
    expect(_meta.validation.warnings.join()).toMatch(
      /does not have: what.*leaves out: write.*no output for: count.*never delivered: count/,
    );
  });

  test('timers, questions of its own, skipped activities and asking again on a second visit', async () => {
    const timed = (id, autoAdvanceMs, effect?) =>
      checkpoint(id, [option('on', effect), option('back', { transitionTo: 'a' })], {
        defaultOption: 'on',
        autoAdvanceMs,
      });
    writeFiles(root, {
      'hop/workflow.yaml': workflow('hop', { initialActivity: 'a' }),
      'hop/activities/1-a.yaml': activity('a', {
        steps: [timed('slow', 3_600_000), timed('now', 0, { skipActivities: ['b'] })],
        transitions: [{ to: 'b' }],
      }),
      'hop/activities/2-b.yaml': activity('b', { transitions: [{ to: 'c' }] }),
      'hop/activities/3-c.yaml': activity('c'),
    });
    const run = await server.start('hop');
    await run.go('a');
    await run.ok('yield_checkpoint', { checkpoint_id: 'slow' });
    expect(await run.fails('respond_checkpoint', { auto_advance: true })).toMatch(/by itself in \d+ s/);
    await run.ok('respond_checkpoint', { option_id: 'back' });
    await run.go('a');
    await run.answer('slow', 'on');
    await run.ok('yield_checkpoint', { checkpoint_id: 'mine', message: 'Tea?', options: [option('y'), option('n')] });
    await run.ok('respond_checkpoint', { option_id: 'n' });
    expect(await run.fails('next_activity', { activity_id: 'c' })).toMatch(/Legal now: b\./);
    await run.ok('yield_checkpoint', { checkpoint_id: 'now' });
    expect((await run.ok('respond_checkpoint', { auto_advance: true })).resolved_option).toBe('on');
    expect(await run.go('c')).toMatchObject({ status: 'active', note: expect.stringContaining('__terminal__') });
  });

  test("with --enforcement warn a skip passes with a warning, and a person's checkpoint is still theirs", async () => {
    const lenient = await serve('--root', root, '--repo', 'acme/press', '--data', data, '--enforcement', 'warn');
    try {
      const run = await lenient.start('press');
      expect(run.started).toMatchObject({
        repo: 'acme/press',
        planning_folder_path: expect.stringContaining(join(data, 'projects/acme/press')),
      });
      expect((await run.go('legal')).validation.warnings).toEqual([expect.stringMatching(/Legal now: draft/)]);
      await run.ok('yield_checkpoint', { checkpoint_id: 'approve' });
      expect(await run.fails('respond_checkpoint', { option_id: 'yes' })).toMatch(/person_required/);
      expect((await server.run(run.started.session_index).ok('get_workflow_status')).waiting_for_person).toBe(true);
    } finally {
      await lenient.client.close();
    }
  });

  test('a trace token gives its calls, and one that is altered or from another run is refused', async () => {
    const [run, other] = [await at('draft'), await at('draft')];
    await run.fails('next_activity', { activity_id: 'complete' });
    const { trace_token } = await run.go('proof');
    const { events } = await run.ok('get_trace', { trace_tokens: [trace_token] });
    const traceId = run.started.session_index;
    const call = { traceId, name: 'next_activity', wf: 'press', aid: 'orchestrator', ms: expect.any(Number) };
    expect(events).toMatchObject([
      { ...call, s: 'error', act: 'draft', err: expect.stringMatching(/^complete may not follow draft/) },
      { ...call, s: 'ok', act: 'proof', vw: [expect.stringMatching(/^No step_manifest was given for draft/)] },
    ]);
    expect(Math.abs(events[0].ts - Date.now() / 1000)).toBeLessThan(3600);
    expect(await run.ok('get_trace', { agent_id: 'orchestrator' })).toMatchObject({
      traceId,
      source: 'memory',
      event_count: 3,
    });
    const [payload, signature] = trace_token.split('.');
    const widened = Buffer.from(
      JSON.stringify({ ...JSON.parse(Buffer.from(payload, 'base64url').toString()), from: 0 }),
    ).toString('base64url');
    for (const forged of [
      `${widened}.${signature}`,
      payload,
      `${trace_token}0`,
      (await other.go('proof')).trace_token,
      '',
    ])
      expect(await run.fails('get_trace', { trace_tokens: [trace_token, forged] })).toMatch(/invalid_trace_token/);
  });
});

describe('exits and fans', () => {
  beforeAll(() => writeFiles(root, SURVEY));
  const FAN = { activity_id: ['lint', 'probe'], from_activity: 'plan', exit: 'planned' };

  async function planned(scope = 'all') {
    const run = await server.start('survey');
    await run.go('plan');
    const answer = await run.answer('scope', scope);
    if (scope === 'all') await run.answer('notice', 'ok');
    return { ...run, answer };
  }

  test('a wrong exit, or a value outside its set, is refused with what is legal', async () => {
    const run = await planned();
    expect(parts(await run.text('get_workflow'))[1]).toMatchObject({
      graph: { lint: { done: 'report' } },
      variables: { survey_depth: 'deep | skim = "deep"' },
    });
    expect(parts(await run.text('get_activity', WINDOW))[1].exit_destinations).toEqual({
      ...{ planned: ['lint', 'probe'], skimmed: 'report', dropped: '__terminal__' },
    });
    for (const wrong of [
      { activity_id: 'lint' },
      { activity_id: 'report' },
      { ...FAN, exit: 'skimmed' },
      { ...FAN, exit: 'typo' },
    ])
      expect(await run.fails('next_activity', wrong)).toContain('Legal now: ["lint","probe"] (exit planned).');
    const skim = (survey_depth) => ({ activity_id: 'report', exit: 'skimmed', variables_changed: { survey_depth } });
    expect(await run.fails('next_activity', skim('Skim'))).toMatch(/cannot be "Skim". Give one of: deep, skim/);
    expect((await run.ok('next_activity', skim('skim'))).name).toBe('report');
  });

  test('a value outside its set is not passed to a child either', async () => {
    const triggers = [{ workflow: 'survey', passContext: ['survey_depth'] }];
    writeFiles(root, {
      'lead/workflow.yaml': workflow('lead'),
      'lead/activities/1-a.yaml': activity('a', { triggers }),
    });
    const run = await server.start('lead');
    await run.go('a', { survey_depth: 'wide' });
    expect(await run.fails('dispatch_child', { workflow_id: 'survey' })).toMatch(/Give one of: deep, skim/);
    await run.go('a', { survey_depth: 'skim' });
    const child = server.run((await run.ok('dispatch_child', { workflow_id: 'survey' })).session_index);
    expect((await child.ok('get_workflow_status')).variables.survey_depth).toBe('skim');
  });

  test("an option's exit ends the remaining steps only if it is immediate", async () => {
    const [later, now] = [await planned('little'), await planned('none')];
    expect(later.answer.exit).toEqual({ id: 'skimmed', next_activity: 'report' });
    expect(await later.fails('next_activity', { activity_id: 'report' })).toMatch(/no answer: notice/);
    expect(now.answer.exit).toEqual({ id: 'dropped', next_activity: '__terminal__', ends_activity: true });
    expect((await now.go('__terminal__')).status).toBe('completed');
  });

  test('a fan over a list that is missing, empty, repeated or too wide is refused', async () => {
    const run = await planned();
    for (const [survey_sites, cause] of [
      ['docs', /not a list/],
      [[], /is empty/],
      [['a', { id: 'a' }], /has "a" twice/],
      [[...'abcd'], /would open 4 branches, and the most is 3/],
    ])
      expect(await run.fails('next_activity', { ...FAN, variables_changed: { survey_sites } })).toMatch(cause);
    const uncapped = Object.entries(SURVEY).map(([file, text]) => [
      file,
      text.replace('maxInstances: 3', 'maxInstances: 99'),
    ]);
    writeFiles(root, Object.fromEntries(uncapped));
    const survey_sites = Array.from({ length: 32 }, (_, at) => at);
    expect(await run.fails('next_activity', { ...FAN, variables_changed: { survey_sites } })).toMatch(
      /33 branches, and the most is 32/,
    );
    writeFiles(root, SURVEY);
  });

  test('each branch has its own element and slot, and the last to return enters the meeting point, once', async () => {
    const run = await planned();
    const { session_index } = run.started;
    const outstanding = ['lint', 'probe#0', 'probe#1', 'probe#2'];
    const opened = await run.raw('next_activity', {
      ...FAN,
      variables_changed: { survey_sites: ['a', 'b', { id: 'c' }] },
    });
    expect(JSON.parse(opened.content[0].text).outstanding).toEqual(outstanding);
    expect(opened._meta).toMatchObject({
      fan: [{ branches: ['lint'] }, { activity: 'probe', variable: 'one_site', branches: outstanding.slice(1) }],
      barrier: { destination: 'report', pending: outstanding, met: false },
    });
    expect(parts(await run.text('get_activity', { ...WINDOW, activity_id: 'probe#1' }))[1]).toMatchObject({
      fan_instance: { variable: 'one_site', instance: 1, value: 'b' },
      steps: [{ id: 'sizing.until-known', continueWhile: 'site_size < 0' }],
    });
    for (const [tool, args] of [
      ['next_activity', { activity_id: 'report' }],
      ['get_activity', WINDOW],
      ['yield_checkpoint', { checkpoint_id: 'notice' }],
      ['dispatch_child', { workflow_id: 'shop' }],
    ])
      expect(await run.fails(tool, args)).toContain(
        'report is entered when these branches have returned: lint, probe#0',
      );
    const back = (from_activity, variables_changed = {}) => ({
      activity_id: 'report',
      from_activity,
      variables_changed,
    });
    expect(await run.fails('next_activity', back('probe'))).toMatch(/not in probe/);
    expect(await run.fails('next_activity', { ...back('lint'), activity_id: 'plan' })).toMatch(/Legal now: report/);
    for (const forged of [{ one_site: 'z' }, { 'lint_outputs.0.result.is_clean': true }])
      expect(await run.fails('next_activity', back('probe#0', forged))).toMatch(/protected_variable/);
    expect((await run.ok('next_activity', back('lint', { is_clean: false }))).outstanding).toEqual(
      outstanding.slice(1),
    );
    expect(await run.ok('get_workflow_status')).toMatchObject({
      in_flight: outstanding.slice(1),
      completed_activities: ['plan', 'lint'],
    });

    // A process that has just started returns the same branches as the first, at the same time.
    const restarted = await serve('--root', root, '--workspace', workspace, '--data', data);
    const returns = [run, restarted.run(session_index)].flatMap((caller) =>
      [2, 0, 1].map((slot) => caller.raw('next_activity', back(`probe#${slot}`, { site_size: slot * 10 }))),
    );
    const results = await Promise.all(returns).finally(() => restarted.client.close());
    expect(results.filter(({ _meta }) => _meta?.barrier.met)).toHaveLength(1);
    expect(results.filter(({ content }) => content[0].text.includes('has returned already'))).toHaveLength(3);
    const { history } = await run.ok('inspect_session', { view: 'history' });
    expect(history.filter(({ type }) => type === 'activity_entered').map(({ activity }) => activity)).toEqual([
      'plan',
      ...outstanding,
      'report',
    ]);
    const { variables } = await run.ok('get_workflow_status');
    expect([variables.site_size, variables.lint_outputs, variables.probe_outputs]).toEqual([
      undefined,
      [{ id: 'lint', result: { is_clean: false } }],
      ['a', 'b', 'c'].map((id, slot) => ({ id, result: { site_size: slot * 10 } })),
    ]);
    expect(await run.fails('next_activity', { activity_id: '__terminal__' })).toMatch(/Legal now: plan \(exit dirty\)/);
  });

  test('an answer outlives the rewriting of its transition as an exit, and is asked again if the exit is gone', async () => {
    const define = (effect: object, ways: object, graph?: object) =>
      writeFiles(root, {
        'move/workflow.yaml': workflow('move', { initialActivity: 'a', graph }),
        'move/activities/1-a.yaml': activity('a', {
          steps: [checkpoint('way', [option('on'), option('off', effect)])],
          ...ways,
        }),
        'move/activities/2-b.yaml': activity('b'),
      });
    const exits = [{ id: 'done', isDefault: true }, { id: 'stop' }];
    define({ transitionTo: '__terminal__' }, { transitions: [{ to: 'b' }] });
    const run = await server.start('move');
    await run.go('a');
    expect((await run.answer('way', 'off')).effect.transitionTo).toBe('__terminal__');
    define({ exit: 'stop' }, { exits }, { a: { done: 'b', stop: '__terminal__' } });
    expect(await run.fails('next_activity', { activity_id: 'b' })).toMatch(/Legal now: __terminal__ \(exit stop\)/);
    define({ exit: 'stop' }, { exits }, { a: { done: 'b', stop: 'a' } });
    expect(await run.fails('next_activity', { activity_id: 'b' })).toMatch(/no answer: way/);
  });
});

describe('reports', () => {
  test('outcomes are kept for the activities that they name, and a progress mark for the one entered', async () => {
    const run = await server.start('press');
    await run.ok('next_activity', { activity_id: 'draft', progress_published: true });
    const drafted = { activity_id: 'draft', outcome: 'Two pages', transition_condition: 'default' };
    await run.ok('next_activity', { activity_id: 'proof', progress_published: false });
    await run.ok('next_activity', { activity_id: 'proof', activity_manifest: [drafted] });
    const activity_manifest = [drafted, { activity_id: 'proof', outcome: 'No typos' }];
    await run.ok('next_activity', { activity_id: 'print', activity_manifest, variables_changed: { edits_kept: true } });
    expect(await run.ok('inspect_session', { view: 'activities' })).toMatchObject({
      outcomes: [
        { activity: 'draft', outcome: 'Two pages', transitionCondition: 'default' },
        { activity: 'proof', outcome: 'No typos' },
      ],
      ...{ progress_mark_unpublished: ['proof'], progress_mark_unreported: ['print'] },
    });
  });

  test.each([
    ['(edits_kept == true)', []],
    ['edits_kept == false', [expect.stringMatching(/the definition's is: edits_kept == true/)]],
    ['default', [expect.stringMatching(/^transition_condition says "default"/)]],
  ])('transition_condition %s is held against the definition', async (transition_condition, warnings) => {
    const run = await at('draft');
    await run.go('proof');
    const move = { activity_id: 'print', variables_changed: { edits_kept: true }, step_manifest: [] };
    expect((await run.ok('next_activity', { ...move, transition_condition })).validation?.warnings ?? []).toEqual(
      warnings,
    );
  });

  test('a message for a declared checkpoint is refused, and not replaced', async () => {
    const run = await at('proof');
    for (const own of [{ message: 'Mine?' }, { message: 'Mine?', options: [option('y'), option('n')] }])
      expect(await run.fails('yield_checkpoint', { checkpoint_id: 'accept', ...own })).toMatch(/with its own message/);
  });

  test("usage may be nested, and its view has workflow-server's fields", async () => {
    const run = await at('proof');
    const usage = {
      input_tokens: 7,
      cache_creation: { ephemeral_5m_input_tokens: 3 },
      iterations: [{ input_tokens: 7 }],
    };
    await run.ok('record_usage', { activity: 'proof', usage, basis: 'delta', agent_id: 'w1' });
    const running = { activity: 'proof', usage: { input_tokens: 50 }, basis: 'cumulative' };
    expect(await run.ok('record_usage', running)).toMatchObject({ activity: 'proof', usage_events: 2 });
    const { session_index: sessionIndex } = await run.ok('dispatch_child', { workflow_id: 'meta' });
    expect(await run.ok('inspect_session', { view: 'usage' })).toMatchObject({
      rows: [{ activity: 'proof', usage, basis: 'delta', agentId: 'w1' }, running],
      totals: { input_tokens: 7 },
      cumulative_latest_by_agent: { unattributed: { input_tokens: 50 } },
      activities_without_usage: ['draft'],
      children_outside_totals: [{ index: 0, sessionIndex, workflowId: 'meta', cost_known: false }],
      total: { input_tokens: 57, 'cache_creation.ephemeral_5m_input_tokens': 3 },
    });
    await run.ok('record_usage', { ...running, activity: 'draft' });
    expect((await run.ok('inspect_session', { view: 'usage' })).rows[2].wall_clock_ms).toEqual(expect.any(Number));
  });
});

describe('runs', () => {
  test('a known planning folder resumes its run, with the defaults that are new', async () => {
    const planning_folder = join(workspace, '.engineering/artifacts/planning/2026-spring-list');
    const { started } = await at('proof', { planning_folder, user_request: 'A catalogue' });
    expect(JSON.parse(readFileSync(join(planning_folder, 'session.json'), 'utf8')).sessionIndex).toBe(
      started.session_index,
    );
    const variables = [...PRESS_FILE.variables, { name: 'paper_size', type: 'string', defaultValue: 'A5' }];
    writeFiles(root, { 'press/workflow.yaml': workflow('press', { ...PRESS_FILE, version: '1.1.0', variables }) });
    expect(await server.run(started.session_index).text('get_activity', WINDOW)).toMatch(/was 1.0.0 .* is now 1.1.0/);
    const resumed = await server.start(undefined, { planning_folder });
    expect(resumed.started).toMatchObject({
      session_index: started.session_index,
      resumed: true,
      current_activity: 'proof',
    });
    expect((await resumed.ok('get_workflow_status')).variables).toMatchObject({
      paper_size: 'A5',
      page_count: 2,
      user_request: 'A catalogue',
    });
    expect((await server.start('shop', { planning_folder })).started).toMatchObject({
      ...{ session_index: started.session_index, workflow: { id: 'press' } },
      validation: { warnings: [expect.stringMatching(/is of press, and was resumed/)] },
    });
    expect(await server.fails('start_session', { planning_folder: '/a/..' })).toMatch(/usable name/);
  });

  test('a child gets what its trigger passes, and reports back once', async () => {
    const parent = await at('proof');
    const { session_index, workflow } = await parent.ok('dispatch_child', { workflow_id: 'shop' });
    const child = server.run(session_index);
    expect((await child.ok('get_workflow_status')).variables).toEqual({ page_count: 2 });
    await child.go(workflow.initialActivity);
    await child.go('complete', { copy_count: 500 });
    const report = { session_index, workflow: 'shop', variables: { copy_count: 500 } };
    expect((await parent.ok('get_workflow_status')).children_completed).toMatchObject([report]);
    expect(await parent.ok('inspect_session', { view: 'children' })).toEqual({
      children: [{ ...report, status: 'completed', current_activity: 'complete', artifacts: [] }],
    });
    expect((await parent.ok('inspect_session', { variable: 'child_run.variables.copy_count' })).value).toBe(500);
    const { history } = await parent.ok('inspect_session', { view: 'history', child_index: 0 });
    expect(history.map(({ type }) => type)).toEqual(
      expect.arrayContaining(['started', 'activity_entered', 'completed']),
    );
  });

  test("a meta run takes its first child's folder, and a later one finds that child again", async () => {
    const dispatch = async () =>
      (await server.start('meta')).ok('dispatch_child', { workflow_id: 'press', planning_slug: 'autumn' });
    const first = await dispatch();
    expect(first.planning_folder_path).toBe(join(workspace, '.engineering/artifacts/planning/autumn'));
    expect(await dispatch()).toMatchObject({ session_index: first.session_index, resumed: true });
  });

  test('usage adds up, by delta or by running total, and calls at once lose nothing', async () => {
    const run = await at('proof');
    const record = (activity, tokens, basis, agent_id) =>
      run.ok('record_usage', { activity, usage: { tokens }, basis, agent_id });
    await record('draft', 100, 'cumulative', 'w1');
    await record('proof', 130, 'cumulative', 'w1');
    await Promise.all(Array.from({ length: 20 }, () => record('proof', 1, 'delta', 'w2')));
    expect(await run.ok('inspect_session', { view: 'usage' })).toMatchObject({
      total: { tokens: 150 },
      by_activity: { proof: { tokens: 50 } },
    });
  });

  test('census counts those in flight, children too, while the server runs', async () => {
    const census = async (...flags) =>
      JSON.parse((await runFarhand(['workflow', 'census', '--data', data, '--json', ...flags])).stdout);
    const [shop, done, old, running] = await Promise.all([
      census('--workflow', 'shop'),
      census('--workflow', 'shop', '--status', 'completed', '--list'),
      census('--workflow', 'old', '--root', root),
      census('--status', 'running'),
    ]);
    expect(new Set(running.groups.map(({ status }) => status))).toEqual(new Set(['active', 'blocked']));
    expect([shop.total, done.runs]).toEqual([0, [expect.objectContaining({ parent: expect.any(String) })]]);
    expect(old.groups).toEqual([
      {
        workflow: 'old',
        version: '1.0.0',
        status: 'active',
        activity: 'café',
        runs: 1,
        drift: 'the workflow does not load',
      },
    ]);
  });
});

describe('delivery', () => {
  test('a context is sent each thing once, and again when it asks or when the thing changes', async () => {
    const run = await at('draft');
    const me = { agent_id: 'w1' };
    const first = await run.text('get_activity', { ...WINDOW, ...me });
    expect(first.match(/Short dashes/g)).toHaveLength(1);
    expect(await run.text('get_activity', { ...WINDOW, ...me })).not.toMatch(
      /Short dashes|Write the draft|Mind the ink|Keep the layout|Work as told/,
    );
    expect(await run.text('get_technique', { ...me, step_id: 'rush' })).toMatch(
      /^(?![^]*Short dashes)[^]*Curly quotes/,
    );
    for (const asker of [{ ...me, bundle: 'full' }, { agent_id: 'w2' }])
      expect(await run.text('get_activity', { ...WINDOW, ...asker })).toMatch(/Short dashes/);

    const resource = (resource_id, more = {}) => run.text('get_resource', { ...me, resource_id, ...more });
    await resource('style#spelling-grammar');
    expect(await resource('style')).toMatch(/^(?![^]*-ise)[^]*Wide margins/);
    expect(await resource('style#layout')).toMatch(/delivery: unchanged\ncontent_hash: [\da-f]{16}/);
    expect(await resource('style', { full: true })).toMatch(/-ise/);
    writeFiles(root, { 'press/resources/style.md': PRESS['press/resources/style.md'].replace('Wide', 'Slim') });
    expect(await resource('style#layout')).toMatch(/Slim margins/);
  });

  test('one context gets resources along, and what is for delegating only by name', async () => {
    const run = await at('draft', { context_mode: 'persistent' });
    expect(parts(await run.text('get_workflow'))[0]).toEqual({
      fetch_before_delegating: ['workflow-engine::dispatch-activity'],
    });
    expect(await run.text('get_technique', { technique_id: 'workflow-engine::dispatch-activity' })).toMatch(
      /Send a worker/,
    );
    const text = await run.text('get_activity', WINDOW);
    expect(text).toMatch(/\[guide]\(style\)[^]*resource_id: style\n# Style/);
    expect(parts(text)[1].steps[3]).toEqual({
      kind: 'checkpoint',
      id: 'too-long',
      condition: 'page_count > 10',
      reads: ['page_count'],
    });
    expect(await run.text('get_activity', { ...WINDOW, bundle: 'full' })).toMatch(
      /Work as told[^]*Cut {page_count} pages/,
    );
  });

  test('what does not fit the budget is left to be fetched, and a worker has a batch', async () => {
    const names = ['a', 'b', 'c', 'd'];
    writeFiles(root, {
      'big/workflow.yaml': workflow('big'),
      ...Object.fromEntries(
        names.flatMap((name, index) => [
          [`big/techniques/${name}.md`, technique(`${name} `.repeat(1500))],
          [
            `big/activities/${index}-${name}.yaml`,
            activity(name, {
              steps: names.map((step) => use(step)),
              ...(name === 'b' && { bundleTechniques: { maxChars: 0 } }),
            }),
          ],
        ]),
      ),
    });
    const run = await server.start('big');
    await run.go('a');
    const text = await run.text('get_activity', { context_tokens: 2500, agent_id: 'small' });
    expect([Object.keys(parts(text)[0].step_techniques), text.length <= 2500 * 0.8 * 4]).toEqual([['a', 'b'], true]);
    expect(await run.text('get_technique', { step_id: 'c', agent_id: 'small' })).toMatch(/c c c/);
    const seen = [];
    for (const name of ['a', 'b', 'c']) {
      await run.go(name);
      const [{ batch, step_techniques }] = parts(await run.text('get_activity', { ...WINDOW, agent_id: 'large' }));
      seen.push([batch.may_continue, step_techniques !== undefined]);
    }
    expect(seen).toEqual([
      [true, true],
      [true, false],
      [false, true],
    ]);
    await run.go('d');
    for (const worker of [
      { context_tokens: 2500, agent_id: 'small' },
      { ...WINDOW, agent_id: 'large' },
    ])
      expect(await run.fails('get_activity', worker)).toMatch(/batch_exhausted/);
  });
});
