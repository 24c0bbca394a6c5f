import { beforeAll, describe, expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../../support/eventually.js';
import { commitAll, git, repository, writeFiles } from '../../support/folders.js';
import { githubToken, noise, privateKey } from '../../support/made-up-secrets.js';
import { startRunner, startServer } from '../../support/product.js';
import { codex, replacing } from '../files/workbench.js';

const TOKEN = githubToken();
const KNOWN = noise(24, 'known');
const KEY = privateKey();
const CONFIG = `user: deploy\ntoken: ${TOKEN}\nsigning: ${KNOWN}\nport: 80\n`;
const SHOWN = 'user: deploy\ntoken: ghp_[redacted]\nsigning: [redacted]\nport: 80\n';
const COMPOSE = 'services:\n  image: storefront\n  db: postgres\n';

const dir = repository({ '.gitignore': '.env\nlocal/\n' });
const text = (path: string) => readFileSync(join(dir, path), 'utf8');
let server, project, work;

beforeAll(async () => {
  writeFiles(dir, { '.env': `SIGNING_SECRET=${KNOWN}\n`, 'config.yml': CONFIG, 'key.txt': `${KEY.join('\n')}\n` });
  server = await startServer();
  const shell = {
    default_profile: 'db',
    profiles: { db: { env: { PGPASSWORD: 'postgres', SHOP_PASSWORD: 'storefront' } } },
  };
  await startRunner(server.url, { root: dir }, { shell });
  ({ project } = await server.caller.ok('register_project', {
    client_id: 'workstation',
    id: 'p',
    name: 'p',
    path: dir,
  }));
  work = await server.caller.session(project);
});

const read = async (path: string, item = {}) =>
  (await work.ok('read_files', { items: [{ path, ...item }] })).items[0].output;
const seen = async (path: string) => ({ path, expected_read_revision: (await read(path)).read_revision });
const showsNoSecret = (result: unknown) => {
  for (const secret of [TOKEN.slice(4), KNOWN, ...KEY.slice(1, -1)]) {
    for (const part of [secret.slice(0, 8), secret.slice(-8)]) expect(JSON.stringify(result)).not.toContain(part);
  }
};

describe('output', () => {
  test('masks credentials and keys, in pieces and in colour', async () => {
    const command = `head -c 30 config.yml; sleep 0.2; tail -c +31 config.yml | head -1; grep --color=always ghp_... config.yml; cat -n key.txt >&2`;
    const result = await work.ok('run_shell', { command });
    expect(result.stdout_tail).toBe('user: deploy\ntoken: ghp_[redacted]\ntoken: ghp_[redacted]\n');
    expect(result.stderr_tail).toContain('7\t[redacted]\n');
    showsNoSecret(result);
  });

  test('masks the values of secret files, wherever they are printed from', async () => {
    const nested = noise(20, 'nested');
    writeFiles(dir, { 'local/api/.env~': `DATABASE_URL=postgres://app:${nested}@db/app\n` });
    const result = await work.ok('run_shell', {
      command: `grep -rh -e SIGNING_ -e ^signing . | sort; echo ${nested} >&2`,
    });
    expect(result.stdout_tail).toMatch(/^signing: \[redacted\]$/m);
    expect(result.stderr_tail).toBe('[redacted]\n');
    showsNoSecret(result);
  });

  test('masks a key that is commented out, and the secrets of a file that has no stand-in', async () => {
    const [old, stored] = [noise(20, 'old'), noise(20, 'stored')];
    writeFiles(dir, { 'local/.env': `# API_KEY=${old}\n`, 'local/a.tfstate': `{"api_key": "${stored}"}\n` });
    const { stdout_tail } = await work.ok('run_shell', { command: `echo ${old} ${stored}` });
    expect(stdout_tail).toBe('[redacted] [redacted]\n');
  });

  test('shows a prompt whose last letter could begin a secret', async () => {
    const args = ['-c', 'printf "Drop or keep? d/p"; read answer'];
    const { job_id } = await work.ok('run_process', { executable: 'sh', args, interactive: true });
    await eventually(async () =>
      expect(JSON.stringify(await work.ok('read_job_log', { job_id }))).toContain('keep? d/p'),
    );
    await work.ok('stop_job', { job_id, confirm: true });
  });

  test("masks a check's report", async () => {
    const test = `require('node:test')('t', () => { throw new Error('${KNOWN} ${['AKIA', noise(16).toUpperCase()].join('')}'); });`;
    writeFiles(dir, { 'package.json': '{"scripts":{"test":"node --test"}}', 'a.test.js': test });
    const result = await work.call('project_validate', { action: 'test' });
    expect(JSON.stringify(result)).toContain('[redacted] AKIA[redacted]');
  });
});

describe('reading', () => {
  test('masks a file and keeps its lines, but not a password that is an ordinary word', async () => {
    writeFiles(dir, { 'compose.yml': COMPOSE, 'wide.txt': Buffer.from(`\ufeff${CONFIG}`, 'utf16le') });
    expect(await read('config.yml')).toMatchObject({ text: SHOWN, total_lines: 4, secrets_masked: true });
    expect((await read('wide.txt')).text).toBe(SHOWN);
    expect(await read('key.txt', { start_line: 4, limit: 2 })).toMatchObject({
      text: '[redacted]\n[redacted]\n',
      end_line: 5,
    });
    expect(await read('compose.yml')).toEqual(expect.not.objectContaining({ secrets_masked: true }));
    expect((await read('compose.yml')).text).toBe(COMPOSE);
  });

  test('pages through a long line of secrets without showing or skipping any of it', async () => {
    writeFiles(dir, { 'long.txt': `${`${TOKEN};`.repeat(5000)}\nend\n` });
    let all = '';
    for (let args = { items: [{ path: 'long.txt' }] }; args;) {
      const result = await work.ok('read_files', args);
      all += result.items[0].output.text;
      args = result.suggested_call?.arguments;
    }
    expect(all.replaceAll('[redacted]', '')).toBe(`${'ghp_;'.repeat(5000)}\nend\n`);
  });

  test('masks a key in a match that spans lines', async () => {
    writeFiles(dir, { 'spanned.txt': `${privateKey('spanned').join('\n')}\n` });
    const query = { pattern: 'BEGIN.*END', multiline: true, path: 'spanned.txt' };
    const [{ preview }] = (await work.ok('search_project_text', query)).matches;
    expect(new Set(preview.split('\n').slice(1, -1))).toEqual(new Set(['[redacted]']));
  });

  test('masks what a search shows, where its window cuts a token or holds the middle of a key', async () => {
    writeFiles(dir, { 'min.js': `${TOKEN} ${'a'.repeat(55)} needle ${'b'.repeat(130)} ${TOKEN} ${'c'.repeat(300)}\n` });
    const queries = [
      { pattern: 'needle', path: 'min.js' },
      { pattern: '^user', path: 'config.yml', context_after: 3 },
      { pattern: '^[^-]', path: 'key.txt' },
    ];
    const result = await work.ok('search_project_texts', { queries });
    expect(JSON.stringify(result).match(/\[redacted\]/g)).toHaveLength(2 + 2 + 6);
    showsNoSecret(result);
  });

  test('masks a diff, which still counts as reviewed', async () => {
    git(dir, 'clean', '-fq', '-e', 'config.yml', '-e', 'key.txt');
    const head = await work.ok('git_diff_hunks', {});
    expect(JSON.stringify(head)).toContain('+token: ghp_[redacted]');
    showsNoSecret(head);
    await work.ok('edit_project_files', { changes: [replacing('config.yml', 'port: 80', 'port: 81')] });
    showsNoSecret(await work.ok('review_changes', { scope: { kind: 'session' } }));
    const finished = await work.ok('finish_coding_task', { include_diff: true, summary_only: false });
    expect(finished.review_evidence.reviewed).toBe(true);
    expect(finished.changes.diff).toContain(' signing: [redacted]');
    expect(text('config.yml')).toBe(CONFIG.replace('80\n', '81\n'));
    writeFiles(dir, { 'config.yml': CONFIG });
    commitAll(dir);
  });

  test("masks a secret that a hunk's heading cuts, and a key that a hunk starts in", async () => {
    const after = (heading: string, n: number) => `${heading}\n  a();\n  b();\n  c();\n  d();\n  e(${n});\n});\n`;
    const files = (n: number) => ({
      'known.js': after(`const paymentsClient = connect('payments.shop.example', 443, '${KNOWN}', () => {`, n),
      'shaped.js': after(`const releaseClient = makeClient('api.example', '${TOKEN}', () => {`, n),
      'key.py': `KEY = """\n${KEY.join('\n')}"""\nRETRIES = ${n}\n`,
    });
    writeFiles(dir, files(1));
    const base_commit = commitAll(dir);
    const session = await server.caller.session(project);
    writeFiles(dir, files(2));
    const results = [
      await session.ok('git_diff_hunks'),
      await session.ok('finish_coding_task', { include_diff: true }),
    ];
    commitAll(dir);
    results.push(await session.ok('git_diff_hunks', { base_commit, head_commit: 'HEAD' }));
    for (const result of results) expect(JSON.stringify(result)).toContain('+RETRIES = 2');
    const shown = JSON.stringify([results, await session.ok('git_review_summary', { base_commit })]);
    const starts = [KNOWN, TOKEN, ...KEY.slice(1, -1)].map((secret) => secret.slice(0, 12));
    expect(starts.filter((start) => shown.includes(start))).toEqual([]);
  });
});

describe('a mask that is written back', () => {
  const changed = SHOWN.replace('80', '81');
  const heredoc = (path: string, content: string) => `cat > ${path} <<'EOF'\n${content}EOF`;

  test.each<[string, string, () => Promise<object> | object]>([
    [
      'a whole file',
      'write_project_file',
      async () => ({ ...(await seen('config.yml')), overwrite: true, content: changed }),
    ],
    [
      'an altered line',
      'edit_project_files',
      () => ({ changes: [replacing('config.yml', `token: ${TOKEN}`, 'key = "[redacted]"')] }),
    ],
    [
      'a dry run',
      'edit_project_files',
      async () => ({ dry_run: true, changes: [{ ...(await seen('config.yml')), content: changed }] }),
    ],
    ['a copy', 'write_project_file', () => ({ path: 'copy.yml', content: changed })],
    [
      'a patch',
      'apply_patch',
      () => ({ patch: codex('*** Delete File: config.yml', '*** Add File: new.yml', '+token: ghp_[redacted]') }),
    ],
    [
      'an artifact',
      'save_project_artifact',
      () => ({ path: 'config.yml', overwrite: true, content_base64: btoa(changed) }),
    ],
    ['a heredoc', 'run_shell', () => ({ command: heredoc('config.yml', changed) })],
    ['a heredoc in a folder', 'run_shell', () => ({ command: `cd .git && ${heredoc('"$PWD"/../con*.yml', changed)}` })],
    [
      'a script',
      'run_script',
      () => ({ language: 'python', script: `open('config.yml', 'w').write(${JSON.stringify(changed)})` }),
    ],
    ['input', 'run_process', () => ({ executable: 'tee', args: ['config.yml'], stdin: changed })],
  ])('is refused in %s', async (_, tool, args) => {
    const { error, state_changed } = await work.fails(tool, await args());
    expect(error).toMatch(/^\[redacted\] here is a mask: line 2 of config.yml holds a secret value/);
    expect([state_changed, text('config.yml')]).toEqual([false, CONFIG]);
  });

  test('is refused where only a command masks the word, in an ignored file too', async () => {
    writeFiles(dir, { 'local/compose.yml': COMPOSE });
    const { stdout_tail: content } = await work.ok('run_shell', { command: 'cat local/compose.yml' });
    expect(content).toBe('services:\n  image: [redacted]\n  db: postgres\n');
    const refusals = [
      await work.fails('write_project_file', { ...(await seen('local/compose.yml')), overwrite: true, content }),
      await work.fails('run_shell', { command: heredoc('local/compose.yml', content) }),
    ];
    for (const { error } of refusals) expect(error).toContain('is a mask: line 2 of local/compose.yml');
    expect(text('local/compose.yml')).toBe(COMPOSE);
  });

  test('matches nothing, and the refusal says why and shows no secret', async () => {
    const refusals = [
      await work.fails('edit_project_files', { changes: [replacing('config.yml', 'token: ghp_[redacted]', '')] }),
      await work.fails('apply_patch', {
        patch: codex('*** Update File: config.yml', '@@', ' signing: [redacted]', '-port: 80', '+port: 81'),
      }),
    ];
    for (const { error } of refusals) expect(error).toMatch(/At line [23], \[redacted\] is a mask/);
    const nearMiss = await work.fails('edit_project_files', {
      changes: [replacing('config.yml', 'user: deploy\ntoken:  ghp_', '')],
    });
    expect(nearMiss.nearest_text).toBe('user: deploy\ntoken: ghp_[redacted]');
    showsNoSecret([refusals, nearMiss]);
  });

  test('is not the word itself, which files and commands may hold and gain', async () => {
    writeFiles(dir, { 'mask.js': "const MASK = '***';\n" });
    const changes = [
      replacing('mask.js', '***', '[redacted]'),
      replacing('config.yml', 'port: 80', '# Logs say [redacted]\nport: 80'),
    ];
    await work.ok('edit_project_files', { changes });
    expect(text('config.yml')).toContain(TOKEN);
    const command = `${heredoc('notes.md', 'Secrets read [redacted].\n')}\ngrep -cF '[redacted]' mask.js config.yml`;
    expect((await work.ok('run_shell', { command })).stdout_tail).toBe('mask.js:1\nconfig.yml:1\n');
  });
});
