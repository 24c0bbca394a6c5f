// Connects the real Claude Code, Codex and MCP Inspector to `farhand share` with the very text that it prints, and has
// each read a file through it. None has an account, and all run in a network that has only loopback.
import assert from 'node:assert/strict';
import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { scriptedModel } from './scripted-model.mjs';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const CLIENTS = process.env.CLIENTS ?? here('../../.toolchains/clients');
// The Inspector needs more than Node 20.
const PATH = [`${CLIENTS}/node_modules/.bin`, here('../../.toolchains/node-24/bin'), '/usr/bin', '/bin'].join(':');
/** Only for a client that hangs. A run takes far less, even beside the tests. */
const LIMIT_MS = 120_000;
const SENTENCE = 'The kettle is on the left.';

if (process.argv[2] !== '--inside') {
  // With its own process namespace, nothing that a client starts outlives this.
  const walls = ['--dev-bind', '/', '/', '--unshare-net', '--unshare-pid', '--proc', '/proc', '--die-with-parent'];
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'farhand-clients-')));
  const script = [process.execPath, here('run.mjs'), '--inside', scratch];
  const { status, error } = spawnSync('bwrap', [...walls, ...script], { stdio: 'inherit', timeout: LIMIT_MS });
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  if (error?.code === 'ETIMEDOUT') console.error(`The clients had not all answered after ${LIMIT_MS / 1000} s.`);
  else if (error) console.error(`This needs Linux and bubblewrap: ${error.message}`);
  process.exit(status ?? 1);
}

function folder(name) {
  const path = join(process.argv[3], name);
  mkdirSync(path, { recursive: true });
  return path;
}

/** What `share` prints for people, as each heading with the indented lines below it. */
async function share(dir) {
  const args = [here('../../dist/bundle/farhand.js'), 'share', dir, '--port', '0', '--no-commands'];
  const child = spawn(process.execPath, [...args, '--data', folder('data')], {
    env: { PATH: process.env.PATH, HOME: folder('owner'), FARHAND_LOG_LEVEL: 'error' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  let printed = '';
  for await (const line of createInterface(child.stdout)) {
    printed += `${line}\n`;
    if (line.includes('Ctrl-C')) return printed;
  }
  throw new Error(`share ended before it was ready:\n${printed}`);
}

const project = folder('project');
writeFileSync(join(project, 'note.txt'), `${SENTENCE}\n`);
const printed = await share(project);
const READ = { project: /^Sharing .* as (\S+)\.$/m.exec(printed)[1], items: [{ path: 'note.txt' }] };

function snippet(client) {
  const [, heading, text] = new RegExp(`^(${client}.*)\\n((?:  .*\\n)+)`, 'm').exec(printed) ?? [];
  assert.ok(text, `share prints nothing for ${client}`);
  return { heading, text };
}

/** A client's own empty home, and none of the caller's variables. */
function surroundings(name, env = {}) {
  const HOME = folder(name);
  return { cwd: HOME, env: { PATH, HOME, TMPDIR: folder('tmp'), DO_NOT_TRACK: '1', ...env } };
}

async function shell(line, options) {
  const running = promisify(execFile)('sh', ['-c', line], options);
  running.child.stdin.end();
  return (await running).stdout;
}

async function claudeCode() {
  const model = await scriptedModel('mcp__farhand__read_files', READ);
  const options = surroundings('claude', {
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: 'made-up-for-the-scripted-model',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTOUPDATER: '1',
    DISABLE_ERROR_REPORTING: '1',
    DISABLE_TELEMETRY: '1',
    // Or the model would have to search for the tools before it is offered them.
    ENABLE_TOOL_SEARCH: 'false',
  });
  await shell(snippet('Claude Code').text, options);
  await shell('claude --print "Read the note." --allowedTools mcp__farhand__read_files', options);
  return { tools: model.offered.map((name) => name.replace('mcp__farhand__', '')), text: model.results.join('\n') };
}

/** Its app server is what its own interfaces use, and calls a tool without a model. */
async function codex() {
  const options = surroundings('codex');
  const { heading, text } = snippet('Codex');
  const quiet = `
    check_for_update_on_startup = false
    model = "none"
    model_provider = "none"
    model_providers.none = { name = "None", base_url = "${(await scriptedModel()).url}" }
    analytics.enabled = false
    feedback.enabled = false
    otel = { exporter = "none", metrics_exporter = "none" }
    features = { apps = false, plugins = false, remote_plugin = false, daemon_auto_start = false, daemon_updates = false }
  `;
  folder('codex/.codex');
  writeFileSync(join(options.cwd, /~\/(\S+)/.exec(heading)[1]), `${quiet}\n${text}`);

  const child = spawn('codex', ['app-server'], options);
  let complaints = '';
  child.stderr.on('data', (chunk) => (complaints += chunk));
  await once(child, 'spawn');
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);
  const ask = async (method, params) => {
    send({ id: method, method, params });
    for (;;) {
      const { value, done } = await lines.next();
      assert.ok(!done, `Codex ended during ${method}: ${complaints}`);
      const { id, result, error } = JSON.parse(value);
      if (id === method) return result ?? assert.fail(`${method}: ${JSON.stringify(error)}`);
    }
  };
  await ask('initialize', { clientInfo: { name: 'farhand-tests', version: '1' } });
  send({ method: 'initialized' });
  const { data } = await ask('mcpServerStatus/list', {});
  const { thread } = await ask('thread/start', { ephemeral: true });
  const call = { threadId: thread.id, server: 'farhand', tool: 'read_files', arguments: READ };
  const { content } = await ask('mcpServer/tool/call', call);
  child.stdin.end();
  return { tools: Object.keys(data.find(({ name }) => name === 'farhand').tools), text: content[0].text };
}

/** The printed line opens its page. `--cli` gives the same arguments to the same client, and the pinned copy runs. */
async function inspector() {
  const line = snippet('MCP Inspector')
    .text.trim()
    .replace('npx @modelcontextprotocol/inspector', 'mcp-inspector --cli');
  const ask = async (flags) => JSON.parse(await shell(`${line} ${flags}`, surroundings('inspector')));
  // With --strict it fails on a schema that some hosts would refuse.
  const { tools } = await ask('--method tools/list --strict');
  const { content } = await ask(
    `--method tools/call --tool-name read_files --tool-args-json '${JSON.stringify(READ)}'`,
  );
  return { tools: tools.map(({ name }) => name), text: content[0].text };
}

const checks = Object.entries({ 'Claude Code': claudeCode, Codex: codex, 'MCP Inspector': inspector });
const passed = await Promise.all(
  checks.map(async ([name, connect]) => {
    try {
      const { tools, text } = await connect();
      for (const tool of ['work_on_project', 'search_project_texts', 'edit_project_files', 'finish_coding_task'])
        assert.ok(tools.includes(tool), `It lacks ${tool}, has ${tools.join(' ')}, and read: ${text}`);
      assert.ok(text.includes(SENTENCE), `It did not get the file, but: ${text}`);
      console.log(`ok      ${name} listed the tools and read a file`);
      return true;
    } catch (error) {
      console.error(`FAILED  ${name}: ${error.message}${error.stdout ?? ''}`);
      return false;
    }
  }),
);
process.exit(passed.every(Boolean) ? 0 : 1);
