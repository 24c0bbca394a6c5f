// What the team of growth.mjs does on a working day, and once a week.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { client } from './product.mjs';

export const ADMIN = 'the-bootstrap-token-of-the-benchmark';
const PEOPLE = ['ann', 'bob', 'cyd'];
const PASSWORD = 'four quite unrelated words';

/** It neither repeats nor compresses well, and nothing in it is shaped like a secret. */
const text = () => `${[...randomBytes(3000)].join(' ').replace(/(.{80}) /g, '$1\n')}\n`;

const git = (cwd, ...args) =>
  execFileSync(
    'git',
    ['-c', 'user.name=bench', '-c', 'user.email=bench@farhand.invalid', '-c', 'core.logAllRefUpdates=false', ...args],
    { cwd },
  );

/** The history is kept at one commit, since the copy for undo grows with the project, as it should. */
export function commit(dir) {
  git(dir, 'commit', '--quiet', '--all', '--amend', '--no-edit');
  // A removed worktree leaves its branch, which alone holds the commit that was amended.
  const unused = '--format=%(if)%(worktreepath)%(then)%(else)%(refname:short)%(end)';
  const left = String(git(dir, 'branch', unused))
    .split('\n')
    .filter(Boolean);
  if (left.length > 0) git(dir, 'branch', '--quiet', '-D', ...left);
  git(dir, 'prune');
}

export function repository(parent) {
  const dir = mkdtempSync(join(parent, 'repo-'));
  mkdirSync(join(dir, '.farhand'));
  writeFileSync(join(dir, '.farhand/checks.toml'), '[checks.unit]\ncommand = "test -s ann.txt"\n');
  for (const name of [...PEOPLE, 'made']) writeFileSync(join(dir, `${name}.txt`), text());
  git(dir, 'init', '--quiet', '--template=');
  git(dir, 'add', '--all');
  git(dir, 'commit', '--quiet', '--message', 'Begin');
  return dir;
}

async function rewrite(session, path, idempotency_key) {
  const read = JSON.stringify(await session('read_files', { items: [{ path }] }));
  const [, expected_read_revision] = /"read_revision":"(.*?)"/.exec(read);
  await session('write_project_file', {
    path,
    content: text(),
    overwrite: true,
    expected_read_revision,
    idempotency_key,
  });
}

export class Team {
  calls = 0;
  sessions = 0;
  refs = new Set();
  #tokens = {};
  #cookie;
  #checkpoint;

  constructor(url) {
    this.url = url;
  }

  /** Returns the runner's token. */
  async enrol() {
    for (const username of PEOPLE) {
      await this.admin('POST users', { username });
      this.#tokens[username] = await this.admin('POST tokens', { username });
    }
    return (await this.admin('POST tokens', { username: 'ann', kind: 'runner' })).token;
  }

  async join(project) {
    this.project = project;
    for (const name of PEOPLE.slice(1))
      await this.admin(`PUT projects/${project}/members/${name}`, { role: 'developer' });
  }

  admin(request, body) {
    return this.#send('admin', request, body, { authorization: `Bearer ${ADMIN}` });
  }

  /** Each person has one session. Ann's is checked and accepted, Bob's waits for review, and only Cyd closes hers. */
  async workday(day) {
    const [ann, bob, cyd] = [await this.#open('ann'), await this.#open('bob'), await this.#open('cyd')];
    for (const [name, session] of Object.entries({ ann, bob, cyd })) {
      await rewrite(session, `${name}.txt`, `${day}`);
    }
    const fill = (bytes, path) => `head -c ${bytes} /dev/urandom > ${path}`;
    const command = `mkdir -p ~/.cache; ${fill(800_000, `~/.cache/${day}`)}; ${fill(16_000, `/tmp/${day}`)}; seq ${day} 3000 | tee made.txt`;
    await bob('run_shell', { command });
    await ann('project_validate', { check: 'unit' });
    for (const session of [ann, bob]) await session('finish_coding_task');
    await this.#review(`sessions/${ann.id}/revisions/1/accept`, { left_out: [] });
    await cyd('undo_session_changes');
    await this.#call('cyd', 'close_session', { session_id: cyd.id });

    const { job_id } = await this.#call('cyd', 'run_job', { project: this.project, command: 'seq 2000' });
    await this.#call('cyd', 'observe_jobs', { items: [{ job_id }], wait_secs: 20, wake_on: 'terminal' });
    const keyed = (tool, params) => this.#call('bob', tool, { idempotency_key: `${day}`, ...params });
    const { goal } = await keyed('create_goal', { title: `Day ${day}`, objective: 'Grow' });
    await keyed('update_goal', { goal_id: goal.summary.goal_id, expected_revision: 1, lifecycle: 'completed' });
    this.agent ??= (await keyed('create_agent_identity', { handle: 'builder', display_name: 'Builder' })).agent_id;
    const { task } = await keyed('create_agent_task', { title: `Day ${day}`, instruction: 'Grow' });
    const { attempt_ref } = await keyed('start_agent_task_attempt', {
      task_id: task.task_id,
      assignee_agent_id: this.agent,
    });
    this.#note('bob', attempt_ref);
    await this.#call('bob', 'complete_agent_task_attempt', {
      attempt_ref,
      outcome: 'succeeded',
      completion_key: `${day}`,
    });
  }

  /** A sign-in, a new token, a checkpoint in place of the last, a worktree that is forgotten, and a project that is dropped. */
  async monday(day, parent) {
    const { url } = await this.admin('POST users/cyd/invitation', {});
    const form = new URLSearchParams({ password: PASSWORD, repeated: PASSWORD });
    const { headers } = await fetch(url, {
      method: 'POST',
      redirect: 'manual',
      headers: { origin: this.url },
      body: form,
    });
    this.#cookie = headers
      .getSetCookie()
      .map((line) => line.split(';')[0])
      .join('; ');
    await this.admin(`DELETE tokens/${this.#tokens.bob.id}`);
    this.#tokens.bob = await this.admin('POST tokens', { username: 'bob' });

    const inProject = (tool, params) => this.#call('ann', tool, { project: this.project, ...params });
    if (this.#checkpoint)
      await inProject('delete_workspace_checkpoint', { checkpoint_id: this.#checkpoint, confirm: true });
    this.#checkpoint = (await inProject('create_workspace_checkpoint', { title: `Day ${day}` })).checkpoint_id;
    await this.#open('ann', { mode: 'worktree' });

    const [id, client_id] = [`side${day}`, this.project.split(':')[1]];
    const { revision } = await this.#call('ann', 'register_project', {
      client_id,
      id,
      name: id,
      path: repository(parent),
    });
    const side = await this.#open('ann', { project: id });
    await rewrite(side, 'ann.txt', id);
    await this.#call('ann', 'unregister_project', { project: id, expected_revision: revision });
  }

  async #open(name, params) {
    const opened = await this.#call(name, 'work_on_project', { project: this.project, instruction: 'Grow', ...params });
    this.sessions++;
    this.#note(name, opened.session_ref);
    const id = opened.session_id;
    return Object.assign((tool, more) => this.#call(name, tool, { session_id: id, ...more }), { id });
  }

  #note(name, ref) {
    assert.ok(!this.refs.has(name + ref), `${ref} was given to ${name} twice.`);
    this.refs.add(name + ref);
  }

  async #call(name, tool, params) {
    this.calls++;
    const { success, output, error } = await client(this.url, this.#tokens[name].token)(tool, params);
    assert.ok(success, `${tool}: ${error}`);
    return output;
  }

  #review(route, body) {
    return this.#send('console', `POST ${route}`, body, { cookie: this.#cookie, origin: this.url });
  }

  async #send(area, request, body, headers) {
    const [method, route] = request.split(' ');
    const response = await fetch(`${this.url}/api/${area}/${route}`, {
      method,
      headers: { ...headers, ...(body && { 'content-type': 'application/json' }) },
      body: JSON.stringify(body),
    });
    const answer = await response.text();
    assert.ok(response.ok, `${request}: ${answer}`);
    return answer && JSON.parse(answer);
  }
}
