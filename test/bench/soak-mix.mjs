// What the soak's users do. Each action checks its own answers, and throws on any that it did not expect.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { buffer, json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const REDIAL_MS = 5000;
const STATELESS = '2026-07-28';
const META = {
  'io.modelcontextprotocol/protocolVersion': STATELESS,
  'io.modelcontextprotocol/clientCapabilities': {},
};

/** One user, who works on a file and in a session of their own, and picks a gateway anew for each call. */
export class User {
  calls = 0;
  agent = new Agent({ keepAlive: true });

  constructor(fields) {
    Object.assign(this, fields);
  }

  post(route, body, headers) {
    this.calls++;
    return request(this.url + route, {
      method: 'POST',
      agent: this.agent,
      headers: { authorization: `Bearer ${this.token}`, 'content-type': 'application/json', ...headers },
    }).end(JSON.stringify(body));
  }

  rpc(method, params, isStateless) {
    return this.post(
      '/mcp?profile=host_code_mode',
      { jsonrpc: '2.0', id: 1, method, params: { ...params, ...(isStateless && { _meta: META }) } },
      {
        accept: 'application/json, text/event-stream',
        'mcp-protocol-version': isStateless ? STATELESS : '2025-11-25',
        ...(isStateless && { 'mcp-method': method, ...(params.name && { 'mcp-name': params.name }) }),
      },
    );
  }

  send(name, args) {
    const params = { session_id: this.session, ...args };
    const gateway = this.random(3);
    if (gateway === 0) return this.post('/api/tools/call', { tool: name, params });
    return this.rpc('tools/call', { name, arguments: params }, gateway === 1);
  }

  async call(name, args) {
    const body = await json(await responseTo(this.send(name, args)));
    if (/offline/.test(JSON.stringify(body)) && (await this.waitsForRedial())) return this.call(name, args);
    return body.result?.structuredContent ?? body;
  }

  async download(path) {
    const { url } = await this.ok('inspect_project_artifact', { path, action: 'export' });
    const response = await responseTo(request(url, { agent: this.agent }).end());
    if (response.statusCode === 200) return response;
    response.resume();
    assert.ok(await this.waitsForRedial(), `A download was answered with ${response.statusCode}.`);
    return this.download(path);
  }

  /** A runner may be offline only just after its link was cut. */
  async waitsForRedial() {
    return Date.now() < this.link.cutAt + REDIAL_MS && sleep(300, true);
  }

  async ok(name, args) {
    const answer = await this.call(name, args);
    assert.ok(answer.success, `${name}: ${JSON.stringify(answer)}`);
    return answer.output;
  }

  async fails(name, args, kind) {
    const answer = await this.call(name, args);
    assert.equal(answer.output?.error_kind, kind, `${name}: ${JSON.stringify(answer)}`);
  }

  async open() {
    const task = { session_id: undefined, project: this.project, instruction: 'Soak' };
    this.session = (await this.ok('work_on_project', task)).session_ref;
    this.opened = this.mark;
  }
}

const responseTo = async (sent) => (await once(sent, 'response'))[0];

async function read(user) {
  const { items } = await user.ok('read_files', { items: [{ path: user.file }] });
  assert.match(items[0].output.text, new RegExp(`mark ${user.mark};`));
}

async function edit(user) {
  const mark = user.calls;
  const edits = [{ old_text: `mark ${user.mark};`, new_text: `mark ${mark};` }];
  await user.ok('edit_project_files', {
    changes: [{ path: user.file, edits }],
    idempotency_key: `${user.file}${mark}`,
  });
  user.mark = mark;
}

async function undo(user) {
  await edit(user);
  await user.ok('undo_session_changes', { paths: [user.file] });
  user.mark = user.opened;
  await read(user);
}

async function nextSession(user) {
  await user.ok('finish_coding_task');
  // Hosts often leave a session open for good.
  if (user.random(2)) await user.ok('close_session');
  await user.open();
}

async function search(user) {
  const { items } = await user.ok('search_project_texts', { queries: [{ pattern: `line ${user.random(200)} of` }] });
  assert.ok(items[0].output?.matches.length, JSON.stringify(items));
}

async function command(user) {
  assert.match((await user.ok('run_shell', { command: 'seq 2000' })).stdout_tail, /2000/);
}

async function stoppedCommand(user) {
  const { job_id } = await user.ok('run_job', { command: 'sleep 600 & sleep 600' });
  await user.ok('observe_jobs', { items: [{ job_id }] });
  assert.equal((await user.ok('stop_job', { job_id, confirm: true })).status, 'stopped');
}

async function timedOutCommand(user) {
  await user.fails('run_shell', { command: 'sleep 600 & sleep 600', timeout_secs: 1 }, 'timeout');
}

async function diff(user) {
  await user.ok('show_changes', { include_diff: true, since: user.random(2) ? 'head' : 'session' });
}

async function checkpoint(user) {
  const { checkpoint_id } = await user.ok('create_workspace_checkpoint');
  await user.ok('read_workspace_checkpoint', { checkpoint_id, include_diff_stat: true });
  await user.ok('delete_workspace_checkpoint', { checkpoint_id, confirm: true });
}

async function artifact(user) {
  const path = `${user.file}.bin`;
  const bytes = Buffer.alloc(100_000, user.random(256));
  await user.ok('save_project_artifact', { path, content_base64: bytes.toString('base64'), overwrite: true });
  assert.ok(bytes.equals(await buffer(await user.download(path))));
}

async function cell(user) {
  const source = `text(await tools.read_files({ items: [{ path: '${user.file}', limit: 1 }] }))`;
  assert.match((await user.ok('execute_code_mode', { source, timeout_ms: 20_000 })).text, /mark \d+;/);
}

async function refusals(user) {
  await user.fails('read_files', { items: 'none' }, 'invalid_arguments');
  await user.fails('git_status', { session_id: undefined, project: `absent-${user.calls}` }, 'unknown_project');
  const response = await responseTo(user.post('/api/tools/call', { padding: 'a' }, { origin: 'null' }));
  assert.equal(response.resume().statusCode, 403);
}

async function greeting(user) {
  const hello = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'soak', version: '1' } };
  assert.ok((await json(await responseTo(user.rpc('initialize', hello)))).result.serverInfo);
  assert.ok((await json(await responseTo(user.rpc('tools/list', {}, user.random(2) === 0)))).result.tools.length);
}

async function hangUpOnCommand(user) {
  const sent = user.send('run_shell', { command: 'sleep 0.5' }).on('error', () => {});
  await sleep(100);
  sent.destroy();
}

async function hangUpOnDownload(user) {
  (await user.download('large.bin')).destroy();
}

const WEIGHTS = [
  [30, read],
  [16, edit],
  [10, search],
  [10, command],
  [6, diff],
  [5, nextSession],
  [4, refusals],
  [4, greeting],
  [3, undo],
  [2, stoppedCommand],
  [2, checkpoint],
  [2, artifact],
  [2, hangUpOnCommand],
  [2, cell],
  [1, timedOutCommand],
  [1, hangUpOnDownload],
];

/** A hundred actions, each as often as its share. */
export const MIX = WEIGHTS.flatMap(([weight, action]) => Array(weight).fill(action));
