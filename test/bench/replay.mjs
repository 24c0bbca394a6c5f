// Replays the last commits of real repositories as sessions, once as they were and once with a fault hidden in them.
// Usage: node test/bench/replay.mjs CLONE… Each clone is reset along the way. Node's dependencies are installed for
// each commit, by the session if the commit changes them. All others must be there.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { client, folder, start } from './product.mjs';
import { faultsIn, removeTests } from './seeded-faults.mjs';

const COMMITS = Number(process.env.COMMITS ?? 12);
const FAULTS_TRIED = 12;
const REMOVALS = 4;
const FOR_A_PERSON = ['tests_changed', 'checks_changed'];

const totals = { commits: 0, ready: 0, person: 0, faults: 0, faultsReady: 0 };
for (const dir of process.argv.slice(2).map((path) => resolve(path))) await replay(dir);
console.log(JSON.stringify(totals));
process.exit(totals.ready + totals.person >= 0.95 * totals.commits && totals.faultsReady === 0 ? 0 : 1);

async function replay(dir) {
  const git = (...args) => execFileSync('git', args, { cwd: dir, encoding: 'utf8' }).trim();
  if (git('status', '--porcelain')) throw new Error(`${dir} has changes that this would discard.`);
  const [branch, tip] = [git('branch', '--show-current'), git('rev-parse', 'HEAD')];
  const share = await start(['share', dir, '--port', '0', '--data', folder()]);
  const send = client(share.url, share.token);
  const caught = [];
  const install = installer(dir);
  try {
    for (const commit of git('rev-list', '--first-parent', '--reverse', `-${COMMITS}`, tip).split('\n')) {
      git('checkout', '--quiet', '--force', '--detach', `${commit}^`);
      install();
      const { session_ref } = (await send('work_on_project', { project: share.project, instruction: 'Replay' })).output;
      const call = (tool, args) => complete(send, tool, { ...args, session_id: session_ref });
      const apply = () => git('read-tree', '--reset', '-u', commit);
      apply();
      install();
      const began = Date.now();
      const verdict = await settle(call);
      const seconds = Math.round((Date.now() - began) / 1000);
      const hidden = process.env.FAULTS === '0' ? undefined : await hideFault(dir, commit, call, apply, caught);
      report(`${basename(dir)} ${commit.slice(0, 8)} ${seconds}s`, verdict, hidden);
      await call('close_session');
    }
  } finally {
    await share.kill('SIGTERM');
    git('checkout', '--quiet', '--force', branch || tip);
  }
}

/** Installs whenever the manifest or the lock file is not as it was the last time. */
function installer(dir) {
  let installed;
  return () => {
    const [manifest, lock] = ['package.json', 'pnpm-lock.yaml']
      .map((name) => join(dir, name))
      .map((path) => existsSync(path) && readFileSync(path, 'utf8'));
    if (!manifest || installed === manifest + lock) return;
    installed = manifest + lock;
    const env = { ...process.env, CI: 'true', npm_config_manage_package_manager_versions: 'false' };
    const [program, ...flags] = lock ? ['pnpm', '--frozen-lockfile'] : ['npm', '--no-package-lock', '--no-audit'];
    execFileSync(program, ['install', '--ignore-scripts', ...flags], { cwd: dir, env, stdio: 'ignore' });
  };
}

function report(name, verdict, hidden) {
  const { state, reason_codes: reasons } = verdict.acceptance;
  const isReady = state === 'ready_for_review';
  const isForPerson = state === 'needs_evidence' && reasons.every((reason) => FOR_A_PERSON.includes(reason));
  totals.commits++;
  totals.ready += Number(isReady);
  totals.person += Number(isForPerson);
  totals.faults += Number(Boolean(hidden));
  totals.faultsReady += Number(hidden?.acceptance.state === 'ready_for_review');
  console.log(
    `${name} ${state} [${reasons}]; with a fault: ${hidden ? `${hidden.acceptance.state} [${hidden.acceptance.reason_codes}]` : 'none found'}`,
  );
  const { new_failures, failing_before, tests_changed, for_reviewer, notes } = verdict;
  if (!isReady || process.env.VERBOSE)
    console.log(`  ${JSON.stringify({ new_failures, failing_before, tests_changed, for_reviewer, notes })}`);
}

/** The verdict on a fault that the tests catch, once those tests are gone and the rest pass. One that served before is tried first. */
async function hideFault(dir, seed, call, apply, caught) {
  // Where tests fail anyway, a failure does not show that they caught anything.
  if (!(await call('project_validate', { action: 'test' })).success) return undefined;
  for (const fault of [...caught.slice(-1), ...faultsIn(dir, seed).slice(0, FAULTS_TRIED)]) {
    apply();
    if (!fault.plant()) continue;
    for (let round = 0; round <= REMOVALS; round++) {
      const { output } = await call('project_validate', { action: 'test', timeout_secs: 120 });
      if (output.error_kind !== 'validation_failed' && output.error_kind !== 'timeout') {
        if (round === 0) break;
        caught.push(fault);
        return settle(call);
      }
      if (output.failed_test_details_truncated || !removeTests(dir, output.failed_test_details ?? [])) break;
    }
  }
  return undefined;
}

async function settle(call) {
  for (let round = 0; round < 12; round++) {
    const { output } = await call('finish_coding_task', { include_diff: false });
    const next = (output.suggested_next_actions ?? []).filter(isFollowable);
    if (next.length === 0) return output;
    for (const { tool, arguments: args } of next) await call(tool, args);
  }
  throw new Error('The suggested calls never end.');
}

/** Makes a call, and those that continue it. */
async function complete(send, tool, args) {
  const result = await send(tool, args);
  const next = [result.output.continuation, result.output.suggested_call].find(isFollowable);
  return next ? complete(send, next.tool, next.arguments) : result;
}

function isFollowable(next) {
  return next?.follow_up_kind === 'mechanically_followable';
}
