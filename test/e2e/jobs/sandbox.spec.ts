import { beforeAll, describe, expect, it } from '@jest/globals';
import { chmodSync, existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { folder, git, repository, writeFiles } from '../../support/folders.js';
import { startRunner, startServer } from '../../support/product.js';
import { appears, ended, run } from './support.js';

const COMMIT = 'git -c user.name=T -c user.email=t@example.invalid commit -q';

(process.platform === 'linux' ? describe : describe.skip)('sandbox = "workspace"', () => {
  let server, runner, dir, other, linked, home, cache, work;
  const inProject = (id) => server.caller.with({ project: `agent:workstation:${id}` });
  const succeeds = async (command, caller = work) => (await run(caller, command)).exit_code === 0;

  beforeAll(async () => {
    dir = repository({
      'a.txt': 'a\n',
      '.env.example': 'KEY=\n',
      '.husky/pre-push': '',
      '.gitignore': '.env\n*.pem\n',
    });
    git(dir, 'config', 'core.hooksPath', '.husky');
    writeFiles(dir, { '.env': 'KEY=hidden', 'deploy/keys/site.pem': 'hidden', 'deploy/note.txt': '' });
    other = repository({ 'private.txt': 'hidden' });
    linked = join(folder(), 'linked');
    git(other, 'worktree', 'add', '--quiet', '--detach', linked);
    // The sandbox has its own /tmp, which would hide all this anyway, so the policy lets this home in.
    home = folder({
      '.ssh/id_ed25519': 'hidden',
      'notes.txt': 'shown',
      'app/private.txt': 'hidden',
      'data/runner/own': 'hidden',
      'server/own': 'hidden',
    });
    cache = folder();
    server = await startServer();
    const policy = { sandbox: 'workspace', writable_paths: [cache, '~/'], hidden_paths: ['~/server'] };
    const projects = { app: dir, other, linked, neighbour: join(home, 'app') };
    runner = await startRunner(server.url, projects, { policy, data_dir: join(home, 'data') }, { HOME: home });
    work = inProject('app');
  });

  it('lets a command write its project, its own /tmp and the listed paths, and nothing else', async () => {
    const outside = folder();
    expect(await succeeds(`touch made /tmp/made ${cache}/made && mktemp`)).toBe(true);
    expect([existsSync(join(dir, 'made')), existsSync(join(cache, 'made'))]).toEqual([true, true]);
    expect(await succeeds('test -e /tmp/made')).toBe(false);
    await run(work, `mkdir -p ${outside}; touch ${outside}/made`);
    expect(readdirSync(outside)).toEqual([]);
    expect(await succeeds('test -r /etc/passwd && ! test -w /etc && ! test -w /usr')).toBe(true);
  });

  it("hides secret files, other projects and the runner's data", async () => {
    const hidden = [
      '.env',
      'deploy/keys/site.pem',
      '~/.ssh/id_ed25519',
      '~/app/private.txt',
      '~/data/runner/own',
      '~/server/own',
    ];
    const { stdout_tail } = await run(work, `cat .env.example ~/notes.txt ${hidden.join(' ')}`);
    expect(stdout_tail).toBe('KEY=\nshown');
    expect(await succeeds('test -e ~/data/runner/jobs/supervisor.sock')).toBe(false);
    expect(existsSync(join(home, 'data/runner/jobs/supervisor.sock'))).toBe(true);
    expect(await succeeds(`test -e /proc/${runner.pid}`)).toBe(false);
  });

  it('keeps a secret from being changed, or moved to where it would be shown', async () => {
    const attempts = ['echo x > .env', 'rm .env', 'mv .env shown', 'ln .env shown', 'mv deploy node_modules'];
    for (const attempt of attempts) expect([attempt, await succeeds(attempt)]).toEqual([attempt, false]);
    expect(readFileSync(join(dir, '.env'), 'utf8')).toBe('KEY=hidden');
    expect(await succeeds(`python3 -c "import os; os.rename('deploy/note.txt', 'note.txt')"`)).toBe(true);
  });

  it("allows a commit, and no change to Git's hooks or configuration", async () => {
    expect(await succeeds(`echo b >> a.txt && git add -A && ${COMMIT} -m Inside`)).toBe(true);
    expect(git(dir, 'log', '-1', '--format=%s')).toBe('Inside\n');
    const attempts = [
      'touch .git/hooks/pre-commit',
      'git config core.pager x',
      'echo x > .husky/pre-push',
      'mv .git old',
    ];
    for (const attempt of attempts) expect([attempt, await succeeds(attempt)]).toEqual([attempt, false]);
    await run(work, 'echo ../elsewhere > .git/commondir');
    expect(existsSync(join(dir, '.git/commondir'))).toBe(false);
  });

  it('does the same in a linked worktree, without showing the main checkout', async () => {
    const inLinked = inProject('linked');
    expect(await succeeds(`${COMMIT} --allow-empty -m Linked`, inLinked)).toBe(true);
    expect(git(linked, 'log', '-1', '--format=%s')).toBe('Linked\n');
    const attempts = [
      `cat ${other}/private.txt`,
      `touch ${other}/.git/hooks/pre-commit`,
      'git config core.pager x',
      'echo "gitdir: x" > .git',
      `echo x > ${other}/.git/worktrees/linked/commondir`,
    ];
    for (const attempt of attempts) expect([attempt, await succeeds(attempt, inLinked)]).toEqual([attempt, false]);
  });

  it('does not believe a .git file that names a repository which does not know it', async () => {
    const inNeighbour = inProject('neighbour');
    expect(await succeeds(`echo "gitdir: ${other}/.git/worktrees/linked" > .git`, inNeighbour)).toBe(true);
    expect(await succeeds(`test -e ${other}/.git/HEAD`, inNeighbour)).toBe(false);
  });

  it('runs scripts, and gives a stopped command time to tidy up', async () => {
    const script = await run(work, { language: 'typescript', script: 'console.log(1 as number)' }, 'run_script');
    expect(script).toMatchObject({ exit_code: 0, stdout_tail: '1\n' });
    const command = "trap 'sleep 0.3; echo tidied; exit 9' TERM; touch trapped; sleep 600 & wait";
    const { job_id } = await work.ok('run_job', { command });
    await appears(dir, 'trapped');
    await work.ok('stop_job', { job_id, confirm: true });
    expect(await ended(work, job_id)).toMatchObject({ status: 'stopped', exit_code: 9, stdout_tail: 'tidied\n' });
  });

  it('can turn the network off', async () => {
    const policy = { sandbox: 'workspace', network: false };
    const { projects } = await startRunner(server.url, { app: folder() }, { client_id: 'offline', policy });
    const dial = `exec 3<>/dev/tcp/127.0.0.1/${new URL(server.url).port}`;
    expect(await succeeds(dial)).toBe(true);
    const refused = await run(server.caller.with({ project: projects[0] }), dial);
    expect(refused.stderr_tail).toContain('Connection refused');
  });

  it('refuses to run where bubblewrap does not work', async () => {
    const stubs = folder({ bwrap: '#!/bin/sh\necho "bwrap: no namespaces here" >&2; exit 1' });
    chmodSync(join(stubs, 'bwrap'), 0o755);
    const app = folder();
    const settings = { client_id: 'bare', policy: { sandbox: 'workspace' } };
    const { projects } = await startRunner(server.url, { app }, settings, { PATH: `${stubs}:${process.env.PATH}` });
    const refusal = await server.caller.fails('run_shell', { project: projects[0], command: 'touch ran' });
    expect(refusal).toMatchObject({
      error_kind: 'sandbox_unavailable',
      error: expect.stringContaining('no namespaces'),
    });
    expect(readdirSync(app)).toEqual([]);
  });
});
