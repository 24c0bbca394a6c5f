import { beforeAll, expect, it } from '@jest/globals';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { folder, git, repository, writeFiles } from '../../support/folders.js';
import { startRunner, startServer } from '../../support/product.js';
import { run } from '../jobs/support.js';
import { COMMIT, describeOnLinux, printed, succeeding, userWith } from './support.js';

const SECRET = 'q7Zp2mX9vL4kT8wB';

describeOnLinux('Git in the sandbox', () => {
  let dir, other, linked, work, inLinked, inPlain, inPart;
  const config = () => git(dir, 'config', '--local', '--list');

  beforeAll(async () => {
    dir = repository({ 'a.txt': 'a\n', '.npmrc': 'fund=false\n', '.env.test': 'KEY=tracked\n', '.env.ci': 'KEY=\n' });
    git(dir, 'remote', 'add', 'origin', `https://bot:${SECRET}@example.invalid/shop.git`);
    writeFiles(dir, { '.env': `KEY=${SECRET}\n` });
    other = repository({ 'private.txt': SECRET, '.husky/pre-push': '' });
    git(other, 'config', 'core.hooksPath', '.husky');
    linked = join(folder(), 'linked');
    git(other, 'worktree', 'add', '--quiet', '--detach', linked);
    const whole = repository({ 'web/a.txt': 'a\n', 'api/b.txt': 'b\n' });
    const home = folder({
      '.gitconfig': `[user]\nname = Owner\nemail = owner@example.invalid\n[commit]\ngpgsign = true\n[github]\ntoken = ${SECRET}\n`,
    });
    const server = await startServer();
    const projects = { app: dir, linked, plain: folder(), part: join(whole, 'web'), other };
    const runner = await startRunner(server.url, projects, {}, userWith(home));
    [work, inLinked, inPlain, inPart] = runner.projects.map((project) => server.caller.with({ project }));
  });

  it('commits as the user, stashes and cleans, and takes no notice of a stand-in', async () => {
    expect(await printed(work, 'git status --short; cat .env.test')).toBe('KEY=tracked\n');
    await printed(work, 'echo b >> a.txt && git stash -uq && git stash pop -q && git clean -fdq && git add -A');
    await printed(work, 'git commit -qm Inside && git gc -q');
    expect(git(dir, 'log', '-1', '--format=%an: %s', '--name-only')).toBe('Owner: Inside\n\na.txt\n');
    expect(readFileSync(join(dir, '.env'), 'utf8')).toBe(`KEY=${SECRET}\n`);
  });

  it('shows no credential from a configuration, nor one that a person typed into a tracked file', async () => {
    writeFiles(dir, { '.env.ci': `KEY=${SECRET}\n` });
    const shown = await printed(work, '(git config --list; cat .git/config .env.ci; git diff) | tr a-z A-Z');
    git(dir, 'checkout', '.env.ci');
    expect(shown).toContain('@EXAMPLE.INVALID/SHOP.GIT');
    expect(shown).not.toContain(SECRET.toUpperCase());
  });

  it("carries harmless settings over to the user's Git, and keeps the others in the sandbox", async () => {
    const before = config();
    const result = await run(
      work,
      'git config core.pager planted && git remote set-url origin https://example.invalid/x',
    );
    expect(result.sandbox_note).toBe("Git's remote.origin.url, core.pager changed only inside the sandbox.");
    expect([config(), await printed(work, 'git config core.pager')]).toEqual([before, 'planted\n']);

    await printed(work, 'git remote add fork https://example.invalid/fork && git branch -q --track topic main');
    expect(config().replace(before, '').split('\n').sort()).toEqual([
      '',
      'branch.topic.merge=refs/heads/main',
      'branch.topic.remote=.',
      'remote.fork.fetch=+refs/heads/*:refs/remotes/fork/*',
      'remote.fork.url=https://example.invalid/fork',
    ]);
    git(dir, 'config', 'core.pager', 'less');
    expect(await printed(work, 'git config core.pager')).toBe('less\n');
  });

  it('lets an installer write hooks, which then run only in the sandbox', async () => {
    await printed(work, "printf '#!/bin/sh\\necho hooked' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit");
    expect(await printed(work, 'git commit -q --allow-empty -m Hooked 2>&1')).toBe('hooked\n');
    expect(existsSync(join(dir, '.git/hooks/pre-commit'))).toBe(false);
  });

  it('cannot point the repository at another configuration', async () => {
    expect(await succeeding(work, ['mv .git old', 'rm .git/config', 'mv .git/hooks old'])).toEqual([]);
    await run(work, 'echo ../elsewhere > .git/commondir');
    expect(existsSync(join(dir, '.git/commondir'))).toBe(false);
  });

  it('works in a linked worktree, without showing the main checkout', async () => {
    await printed(inLinked, `${COMMIT} --allow-empty -m Linked`);
    expect(git(linked, 'log', '-1', '--format=%s')).toBe('Linked\n');
    const attempts = [
      `cat ${other}/private.txt`,
      'echo x > .husky/pre-push',
      'echo "gitdir: x" > .git',
      `echo x > ${other}/.git/worktrees/linked/commondir`,
    ];
    expect(await succeeding(inLinked, attempts)).toEqual([]);
  });

  it('works in a project that is one folder of a repository, and writes only that folder', async () => {
    expect(await printed(inPart, 'echo c >> a.txt && git commit -qam Part && git status --short')).toBe('');
    expect(await succeeding(inPart, ['echo c >> ../api/b.txt'])).toEqual([]);
  });

  it('does not believe a .git file that names a repository which does not know it', async () => {
    for (const target of [`${other}/.git/worktrees/linked`, `${other}/.git`]) {
      await printed(inPlain, `echo "gitdir: ${target}" > .git`);
      expect(await succeeding(inPlain, [`test -e ${other}/.git/HEAD`])).toEqual([]);
    }
  });

  it('can delete a repository that it cloned', async () => {
    await printed(work, 'git clone -q . copy');
    await printed(work, 'rm -rf copy');
  });
});
