// The main loop and its commonest errors as a model meets them: it reads only text, and takes each ref, revision and
// suggested call from the text that came before.
import { beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { git, writeFiles } from '../../support/folders.js';
import { share } from '../../support/product.js';
import { until } from '../jobs/support.js';
import { FIX, brokenShop } from './shop.js';

const dir = brokenShop();
const BROKEN = 'exports.total = (price, tax) => price - tax;';
const FIXED = 'exports.total = (price, tax) => price + tax;';
const UNCHANGED = 'state_changed=false recovery_kind=fix_input';
let caller, opened, session_id;

const valueIn = (text, key) => new RegExp(`\\b${key}=(\\S+)`).exec(text)[1];
const cart = () => readFileSync(join(dir, 'cart.js'), 'utf8');

/** The lines of a text, with a word in angle brackets for each value that differs from one run to the next. */
function linesOf(text: string) {
  return text
    .replaceAll(basename(dir), '<folder>')
    .replaceAll(caller.url, '<server>')
    .replace(/wc_(sess|job|diff|review)_[\w-]+/g, '<$1>')
    .replace(/~s\d+/g, '<ref>')
    .replace(/\b(head|fingerprint|read_revision|observation_token)=\S+/g, '$1=<…>')
    .split('\n');
}

/** A check may outlast the grace period on a busy machine, and its text then says how to go on waiting. */
async function send(tool, args) {
  const text = await caller.text(tool, args);
  return tool === 'project_validate' && text.includes('execution_state=pending') ? follow(text, tool) : text;
}

/** Makes the call of this tool that the text suggests. */
function follow(text, tool) {
  const [, args] = new RegExp(`^(?:- |\\w+: )${tool} (\\{.*\\}) \\(\\w+\\)$`, 'm').exec(text);
  return send(tool, JSON.parse(args));
}

const call = (tool, args = {}) => send(tool, { session_id, ...args });
const read = (...paths) => call('read_files', { items: paths.map((path) => ({ path })) });
const edit = (change, guard = {}) =>
  call('edit_project_files', { changes: [{ path: 'cart.js', edits: [change], ...guard }] });

beforeAll(async () => ({ caller } = await share(dir)));

beforeEach(async () => {
  git(dir, 'reset', '--hard');
  const project = valueIn(await send('list_projects', {}), 'project_ref');
  opened = await send('work_on_project', { project, instruction: 'The total is wrong' });
  session_id = valueIn(opened, 'session_ref');
});

test('a model finds a bug, mends it, proves it and finishes', async () => {
  expect(linesOf(opened).slice(0, 2)).toEqual([
    'session_id=<sess> session_ref=<ref> project_ref=~p1 resolved_project=agent:local:<folder> continuation=created',
    'workspace: status=clean branch=main head=<…>',
  ]);

  expect(linesOf(await call('project_validate', { action: 'test' }))).toEqual([
    'Error: The check failed: 1 failed test. Fix that and run it again.',
    `error_kind=validation_failed ${UNCHANGED} passed=false job_id=<job> exit_code=1 tests_run_count=1 tests_passed=0 tests_failed=1`,
    'command: npm run test',
    'failed_test_details:',
    '- kind=assertion path=cart.test.js line=1',
    ' name: adds tax',
    'first_failure: AssertionError [ERR_ASSERTION]: -1 == 5',
  ]);

  const found = await call('search_project_texts', { queries: [{ pattern: 'total' }] });
  expect(linesOf(found)).toEqual([
    '```matches',
    'cart.js',
    `1:${BROKEN}`,
    '',
    'cart.test.js',
    expect.stringMatching(/^1:require/),
    '```',
  ]);

  const file = await read(/^(\S+)\n1:exports/m.exec(found)[1]);
  expect(linesOf(file)).toEqual([
    'items:',
    '- index=0 path=cart.js read_revision=<…> start_line=1 end_line=1 total_lines=1',
    '```text',
    BROKEN,
    '```',
  ]);

  const [, old_text] = /```text\n(.*)\n```/.exec(file);
  const guard = { expected_read_revision: valueIn(file, 'read_revision') };
  expect(linesOf(await edit({ old_text, new_text: FIXED }, guard))).toEqual([
    'changed=true',
    'files:',
    '- index=0 kind=edit path=cart.js changed=true read_revision=<…>',
  ]);

  expect(linesOf(await call('run_shell', { command: `node -p "require('./cart').total(40, 2)"` }))).toEqual([
    'exit_code=0',
    '```stdout_tail',
    '42',
    '```',
  ]);

  expect(linesOf(await call('project_validate', { action: 'test' }))).toEqual([
    'passed=true job_id=<job> exit_code=0 tests_run_count=1 tests_passed=1 tests_failed=0',
    'command: npm run test',
  ]);

  expect(linesOf(await call('show_changes', { include_diff: true }))).toEqual([
    'branch=main head=<…> clean=false',
    'counts: unstaged=1',
    'files:',
    '- path=cart.js status=modified additions=1 deletions=1',
    '```diff',
    'diff --git a/cart.js b/cart.js',
    '--- a/cart.js',
    '+++ b/cart.js',
    '@@ -1 +1 @@',
    `-${BROKEN}`,
    `+${FIXED}`,
    '```',
  ]);

  expect(linesOf(await call('finish_coding_task'))).toEqual([
    'review_url=<server>/console/sessions/<sess> revision=1 sealed_diff_id=<diff> workspace_clean=false hygiene_clean=true',
    'acceptance: state=ready_for_review reason_codes=[] evidence_refs=[<job>,<review>]',
    'task_outcome: status=warn blocking=false warning_reasons=[workspace_dirty]',
    'evidence_integrity: fingerprint=<…> baseline=exact',
    'validation:',
    ' status=passed latest_status=passed historical_failures=1 resolved_failures=1',
    ' needed:',
    ' - standing=passed job_id=<job>',
    '  check: test (node)',
    'jobs: total=3',
    expect.stringMatching(/^tool_failures: count=\d+$/),
    'workspace: status=dirty branch=main head=<…>',
    'review_evidence: reviewed=true',
    'changes:',
    ' total=1 additions=1 deletions=1',
    ' files:',
    ' - status=modified path=cart.js author=edit',
    'handoff_brief: read_session_handoff {"session_id":"<ref>"} (fallback_recovery)',
  ]);
  expect(cart()).toBe(`${FIXED}\n`);
});

describe('a call that is refused says why, and what to do', () => {
  const items = [{ path: 'cart.js' }];

  test.each([
    [
      'a misspelt tool',
      ['read_fiels', { items }],
      'There is no tool "read_fiels". The nearest is read_files; read_tool_manifest lists them all.',
      'unknown_tool',
    ],
    [
      'an unknown project',
      ['work_on_project', { session_id: undefined, project: 'shop', instruction: 'Mend it' }],
      'You have no project "shop". list_projects names yours.',
      'unknown_project',
    ],
    [
      'an unknown session',
      ['read_files', { session_id: '~s999', items }],
      'You have no session "~s999". One that is unused for 60 days is deleted. Find it with list_sessions, or open one with work_on_project.',
      'unknown_session_id',
    ],
    [
      'no session',
      ['edit_project_files', { session_id: undefined, ...FIX }],
      'This tool needs session_id or project. Open a session with work_on_project; list_projects names the projects.',
      'invalid_arguments',
    ],
    [
      'a guessed argument',
      ['read_files', { items: [{}], colour: true }],
      'items[0].path: required; Unrecognized key: "colour". read_files takes items, with_line_numbers, max_result_bytes.',
      'invalid_arguments',
    ],
    [
      'an edit of a missing file',
      ['edit_project_files', { changes: [{ ...FIX.changes[0], path: 'basket.js' }] }],
      'basket.js does not exist. Find it with list_project_files or search_project_texts.',
      'not_found',
    ],
  ])('%s', async (_, [tool, args], error, kind) => {
    expect(await call(tool, args)).toBe(`Error: ${error}\nerror_kind=${kind} ${UNCHANGED}`);
  });

  test('a value of the wrong type, with the call that gives the schema', async () => {
    const refusal = await call('read_files', { items: [{ path: 'cart.js', start_line: 'one' }] });
    expect(linesOf(refusal)).toEqual([
      'Error: items[0].start_line: expected number, received string. Correct it and call again.',
      `error_kind=invalid_arguments ${UNCHANGED}`,
      'suggested_call: read_tool_manifest {"tool_name":"read_files"} (fallback_recovery)',
    ]);
    expect(await follow(refusal, 'read_tool_manifest')).toMatch(/"start_line":\{[^}]*"integer"/);
  });

  test('a closed session', async () => {
    expect(await call('close_session')).toBe('lifecycle=closed');
    expect(linesOf(await call('edit_project_files', FIX))).toEqual([
      'Error: That session is closed. Open a new one with work_on_project.',
      `error_kind=session_closed ${UNCHANGED}`,
    ]);
  });
});

describe('an item of a batch fails alone', () => {
  test('a missing file, and a path outside the project', async () => {
    expect(linesOf(await read('basket.js', '../cart.js', 'cart.js'))).toEqual([
      'items:',
      '- index=0 path=basket.js reason_code=not_found',
      ' error: basket.js does not exist. Find it with list_project_files or search_project_texts.',
      '- index=1 path=../cart.js reason_code=invalid_path',
      ` error: The path "../cart.js" holds "..". Give it from the project's root.`,
      '- index=2 path=cart.js read_revision=<…> start_line=1 end_line=1 total_lines=1',
      '```text',
      BROKEN,
      '```',
    ]);
  });

  test('a pattern that is no regex, which reads differently from one that finds nothing', async () => {
    const queries = [{ pattern: 'total(' }, { pattern: 'discount' }];
    expect(linesOf(await call('search_project_texts', { queries }))).toEqual([
      'query_0:',
      ' reason_code=invalid_pattern',
      ' error: The pattern is not a usable regex: unclosed group. Correct it, or set pattern_mode to "literal".',
      'query_1: matches=none',
    ]);
  });
});

describe('an edit that is refused gives what the next attempt needs', () => {
  test('text that is not there', async () => {
    const refusal = await edit({ old_text: 'price-tax', new_text: 'price + tax' });
    expect(linesOf(refusal)).toEqual([
      'Error: cart.js: the text is not in the file. In the nearest text, at line 1, the spacing within it differs. Copy the text exactly as it is there.',
      'error_kind=match_not_found state_changed=false recovery_kind=reobserve',
      '```nearest_text',
      BROKEN,
      '```',
      'candidate_ranges:',
      '- start_line=1 end_line=1',
      'suggested_call: read_files {"session_id":"<ref>","items":[{"path":"cart.js","start_line":1,"limit":11}]} (fallback_recovery)',
    ]);
    await edit({ old_text: /```nearest_text\n(.*)\n```/.exec(refusal)[1], new_text: FIXED });
    expect(cart()).toBe(`${FIXED}\n`);
  });

  test('text that is there twice', async () => {
    await edit({ old_text: 'exports', new_text: '// Not price - tax.\nexports' });
    const refusal = await call('edit_project_files', FIX);
    expect(linesOf(refusal)).toEqual([
      'Error: cart.js: the text occurs 2 times. Include more of the text around it, or set occurrence or expected_match_count.',
      `error_kind=multiple_matches ${UNCHANGED} read_revision=<…>`,
      'candidate_ranges (start_line|end_line):',
      '1|1',
      '2|2',
    ]);
    const guard = { expected_read_revision: valueIn(refusal, 'read_revision') };
    await edit({ old_text: 'price - tax', new_text: 'price + tax', occurrence: 2 }, guard);
    expect(cart()).toBe(`// Not price - tax.\n${FIXED}\n`);
  });

  test('a file that someone changed after it was read', async () => {
    const mend = (file) => edit(FIX.changes[0].edits[0], { expected_read_revision: valueIn(file, 'read_revision') });
    const before = await read('cart.js');
    writeFiles(dir, { 'cart.js': `// Sums.\n${BROKEN}\n` });
    const refusal = await mend(before);
    expect(linesOf(refusal)).toEqual([
      'Error: cart.js has changed. Read it again.',
      'error_kind=stale_file_revision state_changed=false recovery_kind=reobserve reread_required=true',
      'suggested_call: read_files {"session_id":"<ref>","items":[{"path":"cart.js"}]} (fallback_recovery)',
    ]);
    await mend(await follow(refusal, 'read_files'));
    expect(cart()).toBe(`// Sums.\n${FIXED}\n`);
  });
});

test('a command that fails gives its exit code and both streams', async () => {
  expect(linesOf(await call('run_shell', { command: 'echo so far; echo no further >&2; exit 3' }))).toEqual([
    'Error: The command exited with 3. See its output.',
    'error_kind=command_exit_nonzero state_changed=true recovery_kind=fix_input failure_kind=command_exit_nonzero exit_code=3',
    ...['```stdout_tail', 'so far', '```'],
    ...['```stderr_tail', 'no further', '```'],
  ]);
});

describe('a finish that comes too early names the calls that lead on', () => {
  const verdictIn = (text) => linesOf(text.slice(text.indexOf('acceptance:'), text.indexOf('\nevidence_integrity:')));

  test('before the check and the review', async () => {
    await call('edit_project_files', FIX);
    const early = await call('finish_coding_task', { include_diff: false });
    expect(verdictIn(early)).toEqual([
      'acceptance: state=needs_evidence reason_codes=[validation_not_run,review_missing]',
      'task_outcome: status=warn blocking=false warning_reasons=[workspace_dirty,validation_not_run,review_missing]',
      'suggested_next_actions:',
      '- project_validate {"session_id":"<ref>"} (mechanically_followable)',
      '- show_changes {"session_id":"<ref>","since":"session","include_diff":true} (mechanically_followable)',
    ]);
    await follow(early, 'project_validate');
    await follow(early, 'show_changes');
    expect(await call('finish_coding_task')).toContain('\nacceptance: state=ready_for_review ');
  });

  test('while the check still fails, in another way', async () => {
    await edit({ old_text: 'price - tax', new_text: 'price * tax' });
    expect(await call('project_validate')).toMatch(/^Error: The check failed: 1 failed test\./);
    await call('show_changes', { include_diff: true });
    expect(verdictIn(await call('finish_coding_task'))).toEqual([
      'acceptance: state=needs_evidence reason_codes=[source_unproven] evidence_refs=[<job>,<review>]',
      'task_outcome: status=warn blocking=false warning_reasons=[workspace_dirty,source_unproven]',
      'suggested_next_actions:',
      '- project_validate {"session_id":"<ref>"} (fallback_recovery)',
      'notes:',
      '- test (node) fails, and that cannot be put down to the opening source: these failed in another way before: adds tax (cart.test.js).',
    ]);
  });

  test('while a slow command goes on', async () => {
    const impatient = caller.withHeaders({ 'x-webcodex-mcp-budget-secs': '6' });
    const pending = await impatient.text('run_shell', { session_id, command: `${until('.git/go')}; echo built` });
    expect(linesOf(pending)).toEqual([
      'execution_state=pending job_id=<job>',
      'continuation: observe_jobs {"items":[{"job_id":"<job>"}],"wait_secs":60,"wake_on":"terminal"} (mechanically_followable)',
    ]);
    expect(verdictIn(await call('finish_coding_task'))).toEqual([
      'acceptance: state=failed reason_codes=[closeout_blocked]',
      'task_outcome: status=fail blocking=true blocking_reasons=[blocking_active_jobs]',
      'suggested_next_actions:',
      '- observe_jobs {"items":[{"job_id":"<job>"}],"wait_secs":60,"wake_on":"all_terminal"} (mechanically_followable)',
      'notes:',
      '- Wait for the running jobs, or end them with stop_job.',
    ]);

    writeFiles(dir, { '.git/go': '' });
    expect(linesOf(await follow(pending, 'observe_jobs'))).toEqual([
      'items:',
      '- job_id=<job> status=completed terminal=true observation_token=<…> exit_code=0',
      ...['```stdout_tail', 'built', '```'],
    ]);
    expect(await call('finish_coding_task')).toContain('acceptance: state=not_applicable ');
  });
});
