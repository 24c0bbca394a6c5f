import { beforeAll, describe, expect, test } from '@jest/globals';
import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Caller } from '../../support/caller.js';
import { folder, repository, writeFiles } from '../../support/folders.js';
import { githubToken } from '../../support/made-up-secrets.js';
import { runFarhand } from '../../support/processes.js';
import { startRunner, startServer } from '../../support/product.js';

const definition = (name: string, body = 'Do it well.\n') =>
  `---\nname: ${name}\ndescription: How to ${name}\n---\n${body}`;
const SHOW_ARGS = 'import os, sys\nprint(os.getcwd(), sys.argv[1:])\n';
const LONG = `${Array.from({ length: 900 }, (_, at) => `line ${at}\n`).join('')}${'é'.repeat(30_000)}\nend\n`;

let server, runner, dir, root, outside;
let caller: Caller;

const skill = (...args: string[]) => runFarhand(['skill', ...args, '--config', runner.config]);
const fences = ({ skill_id, definition_revision, package_revision }) => ({
  skill_id,
  expected_definition_revision: definition_revision,
  expected_package_revision: package_revision,
});
const loaded = async (name: string) => fences(await caller.ok('load_skill', { name }));

beforeAll(async () => {
  outside = folder({ 'SKILL.md': definition('outsider'), 'private.txt': 'private' });
  dir = repository({
    '.agents/skills/review/SKILL.md': definition('review'),
    '.agents/skills/review/scripts/touch.sh': 'touch ran\n',
    '.agents/skills/review/notes/long.md': LONG,
    '.agents/skills/review/.env': 'KEY=1\n',
    '.agents/skills/release/SKILL.md': definition('release'),
    '.agents/skills/README.md': 'Not a skill.\n',
    'tools/inner/SKILL.md': definition('inner'),
    'tools/inner/scripts/touch.sh': 'touch ran\n',
  });
  symlinkSync(outside, join(dir, '.agents/skills/linked'));
  symlinkSync(join(outside, 'private.txt'), join(dir, '.agents/skills/review/way-out'));
  root = folder({
    'release/SKILL.md': definition('release'),
    'release/scripts/args.py': SHOW_ARGS,
    'release/scripts/fail.sh': 'echo no >&2; exit 4\n',
    'release/scripts/windows.sh': 'echo one\r\n',
    'release/elsewhere.sh': 'touch ran\n',
  });
  server = await startServer();
  const settings = { skills: { roots: [root, join(dir, 'tools')] }, policy: { allow_raw_shell: false } };
  runner = await startRunner(server.url, { shop: dir, plain: folder() }, settings);
  caller = server.caller.with({ project: 'shop' });
});

describe('finding and reading', () => {
  test('the list names each source, filters, pages, and says why a folder is no skill', async () => {
    const { skills, problems } = await caller.ok('list_skills');
    expect(skills.map(({ skill_id }) => skill_id)).toEqual([
      'configured:release',
      'configured:inner',
      'project:release',
      'project:review',
    ]);
    expect(skills[3].definition_revision).toBe(createHash('sha256').update(definition('review')).digest('hex'));
    expect(problems).toEqual([{ folder: '.agents/skills/linked', problem: expect.stringContaining('outside') }]);
    const first = await caller.ok('list_skills', { query: 'how RELEASE', limit: 1 });
    const second = await caller.ok('list_skills', first.suggested_call.arguments);
    expect([first.count, second.skills[0].skill_id, second.suggested_call]).toEqual([2, 'project:release', undefined]);
  });

  test('a skill is loaded by name, unless two sources use it', async () => {
    expect(await caller.ok('load_skill', { name: 'Review' })).toMatchObject({
      trust: 'project',
      text: definition('review'),
      files: ['way-out', 'notes/long.md', 'scripts/touch.sh'],
    });
    expect((await caller.fails('load_skill', { name: 'release' })).candidates).toEqual([
      'configured:release',
      'project:release',
    ]);
    expect((await caller.fails('load_skill', { name: 'outsider' })).error_kind).toBe('unknown_skill');
  });

  test('a long file comes whole through its continuations, and nothing outside the folder comes at all', async () => {
    let page = await caller.ok('read_skill_file', { skill_id: 'project:review', path: 'notes/long.md' });
    expect(page.end_line).toBe(200);
    let { text } = page;
    while (page.suggested_call) text += (page = await caller.ok('read_skill_file', page.suggested_call.arguments)).text;
    expect(text).toBe(LONG);

    const refusals = {
      '../release/SKILL.md': 'invalid_path',
      'way-out': 'invalid_path',
      '.env': 'sensitive_path',
      no: 'not_found',
    };
    for (const [path, kind] of Object.entries(refusals))
      expect((await caller.fails('read_skill_file', { skill_id: 'review', path })).error_kind).toBe(kind);
  });

  test('SKILL.md is read as people save it, or the fault is named', async () => {
    const text = '\n--- \nname: café\ndescription: >\n  Two\n  lines\n---\nBody\n';
    const saved = (name: string) => text.replace('café', name);
    const odd = folder({
      '.agents/skills/a/SKILL.md': `\ufeff${saved('cafe\u0301').replaceAll('\n', '\r\n')}`,
      '.agents/skills/b/skill.md': Buffer.from(`\ufeff${saved('2048')}`, 'utf16le'),
      '.agents/skills/c/SKILL.md': Buffer.from(saved('thé'), 'latin1'),
      '.agents/skills/d/SKILL.md': '---\nname: d\n',
      '.agents/skills/f/SKILL.md': '---\nname: f\n---\n',
      '.agents/skills/g/SKILL.md': saved('g') + 'x'.repeat(65_536),
      '.agents/skills/h/SKILL.md': saved('CAFÉ'),
    });
    await startRunner(server.url, { odd }, { client_id: 'odd', skills: { roots: [join(odd, 'absent')] } });
    const inOdd = server.caller.with({ project: 'odd' });
    const { skills, problems } = await inOdd.ok('list_skills');
    expect(skills).toMatchObject(['café', '2048'].map((name) => ({ name, description: 'Two lines' })));
    expect((await inOdd.ok('load_skill', { name: 'café' })).text).toBe(saved('cafe\u0301'));
    expect((await inOdd.ok('read_skill_file', { skill_id: 'project:2048' })).text).toBe(saved('2048'));
    expect(problems.map(({ problem }) => problem)).toEqual(
      ['does not exist', 'not UTF-8', 'never ends', 'description: required', '64 KiB', 'CAFÉ too'].map((cause) =>
        expect.stringContaining(cause),
      ),
    );
  });

  test("other tools' folders are read, and a skill that is in several counts once", async () => {
    const token = githubToken();
    const tools = folder({
      '.claude/skills/ship/SKILL.md': '---\nname: ship\ndescription: Ship a release: tag\n---\nFor Claude\n',
      '.cursor/skills/ship/SKILL.md': '---\nname: ship\ndescription: A copy\n---\n',
      '.cursor/skills/lint/SKILL.md': '---\ndescription: No name\n---\n',
      '.github/skills/triage/SKILL.md': `# Triage\n\nLog in with ${token}\n\nThen sort.\n`,
    });
    symlinkSync('../../.claude/skills/ship', join(tools, '.github/skills/linked'));
    await startRunner(server.url, { tools }, { client_id: 'tools' });
    const inTools = server.caller.with({ project: 'tools' });
    const { skills, problems = [] } = await inTools.ok('list_skills');
    expect(problems).toEqual([]);
    expect(skills.map(({ skill_id, description }) => [skill_id, description])).toEqual([
      ['project:ship', 'Ship a release: tag'],
      ['project:lint', 'No name'],
      ['project:triage', 'Log in with ghp_[redacted]'],
    ]);
    expect((await inTools.ok('load_skill', { name: 'ship' })).text).toContain('For Claude');
  });

  test('a session is told of them briefly, unless it declines', async () => {
    const { opened } = await server.caller.session('shop');
    expect(opened.extensions.skills).toContainEqual({ skill_id: 'project:review', description: 'How to review' });
    const declined = { include_extension_catalog: false, _wc: { context: ['skills.catalog'] } };
    const { extensions, context } = (await server.caller.session('shop', declined)).opened;
    expect([extensions, context['skills.catalog'].skills]).toEqual([undefined, opened.extensions.skills]);

    const many = Array.from({ length: 100 }, (_, at) => [
      `.agents/skills/s${at}/SKILL.md`,
      `---\nname: s${at}\ndescription: ${'word '.repeat(200)}\n---\n`,
    ]);
    await startRunner(server.url, { many: folder(Object.fromEntries(many)), none: folder() }, { client_id: 'many' });
    const bounded = (await server.caller.session('many')).opened.extensions;
    expect(JSON.stringify(bounded).length).toBeLessThan(2200);
    expect(bounded.skills.length + bounded.more_skills).toBe(100);
    expect((await server.caller.call('list_skills', { project: 'many', limit: 64 })).bytes).toBeLessThan(24 * 1024);
    expect((await server.caller.session('none')).opened).not.toHaveProperty('extensions');
  });
});

describe('running', () => {
  test("the owner's script runs in the project, with its arguments as they are", async () => {
    const release = await loaded('configured:release');
    expect(
      await caller.ok('run_skill_resource', { ...release, path: 'scripts/args.py', args: ['$HOME; x'], cwd: 'tools' }),
    ).toEqual({
      exit_code: 0,
      stdout_tail: `${dir}/tools ['$HOME; x']\n`,
    });
    expect(await caller.fails('run_skill_resource', { ...release, path: 'scripts/fail.sh' })).toMatchObject({
      exit_code: 4,
    });
  });

  test("a project's own never runs, even through a configured root, and nor does a file outside scripts/", async () => {
    const run = async (name: string, path: string, more = {}) =>
      caller.fails('run_skill_resource', { ...(await loaded(name)), path, ...more });
    expect((await run('review', 'scripts/touch.sh')).error_kind).toBe('skill_not_runnable');
    expect((await run('inner', 'scripts/touch.sh')).error_kind).toBe('skill_not_runnable');
    expect((await run('inner', 'scripts/touch.sh', { project: 'plain' })).error_kind).toBe('skill_not_runnable');
    expect((await run('configured:release', 'elsewhere.sh')).error_kind).toBe('invalid_path');
    expect((await run('configured:release', 'scripts/windows.sh')).error).toContain('CRLF');
    const fenced = { expected_package_revision: 'a'.repeat(64) };
    expect((await run('configured:release', 'scripts/args.py', fenced)).error).toContain('Only an installed skill');
    expect(existsSync(join(dir, 'ran'))).toBe(false);
  });

  test('a configured script is read live, and a changed SKILL.md stops it', async () => {
    const call = { ...(await loaded('configured:release')), path: 'scripts/new.sh' };
    writeFiles(root, { 'release/scripts/new.sh': 'echo new\n' });
    expect((await caller.ok('run_skill_resource', call)).stdout_tail).toBe('new\n');
    writeFiles(root, { 'release/SKILL.md': definition('release', 'Do it otherwise.\n') });
    for (const tool of ['run_skill_resource', 'read_skill_file']) {
      const { error_kind, suggested_call } = await caller.fails(tool, call);
      expect(error_kind).toBe('stale_skill_revision');
      expect((await caller.ok(suggested_call.tool, suggested_call.arguments)).text).toContain('otherwise');
    }
  });
});

describe('farhand skill', () => {
  const source = () => folder({ 'SKILL.md': definition('deploy'), 'scripts/say.sh': 'echo one\n', '.env': 'KEY=1\n' });

  test('installs a copy that is fenced as a whole, updates it, and removes it', async () => {
    const from = source();
    expect(await skill('add', from)).toMatchObject({ code: 0, stderr: expect.stringContaining('.env') });
    writeFiles(from, { 'scripts/say.sh': 'echo two\n' });
    const first = { ...(await loaded('deploy')), path: 'scripts/say.sh' };
    expect((await caller.ok('run_skill_resource', first)).stdout_tail).toBe('one\n');
    expect((await caller.fails('run_skill_resource', { ...first, expected_package_revision: null })).error).toContain(
      'needs expected_package_revision',
    );

    const { package_revision } = JSON.parse((await skill('add', from, '--json')).stdout);
    expect((await caller.fails('run_skill_resource', first)).error_kind).toBe('stale_skill_revision');
    const second = { ...first, expected_package_revision: package_revision };
    expect((await caller.ok('run_skill_resource', second)).stdout_tail).toBe('two\n');

    const copy = join(runner.data, 'skills', package_revision);
    expect(readdirSync(copy).sort()).toEqual(['SKILL.md', 'scripts']);
    chmodSync(join(copy, 'scripts/say.sh'), 0o644);
    writeFiles(copy, { 'scripts/say.sh': 'echo three\n' });
    expect((await caller.fails('run_skill_resource', second)).error).toContain('changed since it was installed');
    await skill('add', from);
    expect((await caller.ok('run_skill_resource', second)).stdout_tail).toBe('two\n');

    expect((await skill('list')).stdout).toBe('deploy: How to deploy\n');
    expect([(await skill('remove', 'Deploy')).code, (await skill('remove', 'deploy')).code]).toEqual([0, 78]);
    expect((await caller.fails('load_skill', { name: 'deploy' })).error_kind).toBe('unknown_skill');
  });

  test('refuses what is no skill, and installs nothing of it', async () => {
    const linking = source();
    symlinkSync(outside, join(linking, 'more'));
    for (const [from, cause] of [
      [linking, 'more is a link'],
      [folder(), 'holds no SKILL.md'],
      [join(folder(), 'absent'), 'does not exist'],
    ])
      expect(await skill('add', from)).toMatchObject({ code: 78, stderr: expect.stringContaining(cause) });
    expect(readdirSync(join(runner.data, 'skills'))).toEqual([]);
  });

  (process.platform === 'linux' ? test : test.skip)(
    'a script obeys the sandbox, and can read its skill there',
    async () => {
      const boxed = await startRunner(
        server.url,
        { boxed: folder() },
        { client_id: 'boxed', policy: { sandbox: 'workspace' } },
      );
      const script = `head -2 "$(dirname "$0")/../SKILL.md"; touch "$(dirname "$0")/planted" || echo refused\n`;
      await runFarhand([
        'skill',
        'add',
        folder({ 'SKILL.md': definition('box'), 'scripts/go.sh': script }),
        '--data',
        boxed.data,
      ]);
      const inBox = server.caller.with({ project: 'boxed' });
      const call = { ...fences(await inBox.ok('load_skill', { name: 'box' })), path: 'scripts/go.sh' };
      expect((await inBox.ok('run_skill_resource', call)).stdout_tail).toBe('---\nname: box\nrefused\n');
    },
  );
});
