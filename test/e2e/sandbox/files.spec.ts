import { beforeAll, describe, expect, it } from '@jest/globals';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readFileSync, readdirSync, renameSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { eventually } from '../../support/eventually.js';
import { folder, repository, writeFiles } from '../../support/folders.js';
import { startRunner, startServer } from '../../support/product.js';
import { appears, ended, run, until } from '../jobs/support.js';
import { BACK_ENDS, describeOnLinux, printed, succeeding, userWith } from './support.js';

const SECRET = 'q7Zp2mX9vL4kT8wB';
const ENV = `PORT=3000\nPAY_KEY=${SECRET}\nDATABASE_URL=postgres://app:local@localhost/app\n`;

describeOnLinux('what a command sees and writes', () => {
  let server;
  beforeAll(async () => void (server = await startServer()));

  describe.each(BACK_ENDS)('under %s', (backEnd, path) => {
    let runner, dir, home, opened, work, neighbour;
    /** In capitals, so that no mask hides what the sandbox let through. */
    const read = async (paths: string) => printed(work, `cat ${paths} 2>/dev/null | tr a-z A-Z`);

    beforeAll(async () => {
      dir = repository({ 'a.txt': 'a\n', '.env.example': 'KEY=\n', '.gitignore': '.env\n*.pem\nnode_modules\n' });
      writeFiles(dir, { '.env': ENV, 'deploy/keys/site.pem': SECRET, 'deploy/note.txt': '' });
      home = folder({
        'Documents/notes.txt': SECRET,
        '.ssh/id_ed25519': SECRET,
        '.npmrc': `fund=false\n//packages.example.invalid/:_authToken=${SECRET}\n`,
        '.npm/_cacache/seed': 'seed\n',
        'tools/bin/greet': '#!/bin/sh\ncat "$(dirname "$0")/../lib/greeting"',
        'tools/lib/greeting': 'hello\n',
        'library/package.json': '{}',
        'library/.env': ENV,
      });
      chmodSync(join(home, 'tools/bin/greet'), 0o755);
      mkdirSync(join(dir, 'node_modules'));
      symlinkSync(join(home, 'library'), join(dir, 'node_modules/library'));
      // The sandbox has its own /tmp, which would hide these anyway, so the policy opens the folder around them.
      opened = folder({ 'shown.txt': 'shown', 'other/own': SECRET, 'data/runner/own': SECRET, 'server/own': SECRET });
      const policy = { writable_paths: [opened], hidden_paths: [join(opened, 'server')], allowed_env: ['OPEN_TOKEN'] };
      const settings = { policy, client_id: backEnd.slice(0, 5).toLowerCase(), data_dir: join(opened, 'data') };
      const PATH = `${dir}/bin:${home}/tools/bin:${path()}`;
      const env = { ...userWith(home), PATH, CLOUD_TOKEN: SECRET, OPEN_TOKEN: 'open', REGION: 'north' };
      runner = await startRunner(server.url, { app: dir, other: join(opened, 'other') }, settings, env);
      [work, neighbour] = runner.projects.map((project) => server.caller.with({ project }));
    });

    it('is confined with no setting, and says so', () => {
      expect(runner.confinement).toContain(`confined by ${backEnd}`);
    });

    it('writes its project, the listed paths, and a /tmp and a home that last for the project', async () => {
      const outside = folder();
      await printed(work, `touch made ${opened}/made /tmp/made ~/made; mkdir -p ${outside}; touch ${outside}/made`);
      expect([dir, opened, home, outside].map((place) => existsSync(join(place, 'made')))).toEqual([
        true,
        true,
        false,
        false,
      ]);
      const lasting = ['test -e /tmp/made', 'test -e ~/made'];
      expect([await succeeding(work, lasting), await succeeding(neighbour, lasting)]).toEqual([lasting, []]);
      await printed(
        work,
        'test -r /etc/passwd && ! test -w /etc && ! test -w /usr && ! test -w /proc/sys/kernel/hostname',
      );
    });

    it("sees neither the home folder, other projects, Farhand's data nor the machine's processes", async () => {
      const hidden = `~/Documents/notes.txt ~/.ssh/* ${opened}/other/own ${opened}/data/runner/own ${opened}/server/own`;
      expect(await read(`${opened}/shown.txt ${hidden} /proc/*/root${home}/Documents/notes.txt`)).toBe('SHOWN');
      expect(await succeeding(work, [`test -e /proc/${runner.pid}/environ`, 'test -r /etc/shadow'])).toEqual([]);
    });

    it('runs the toolchains in the home folder, and starts from its caches without changing them', async () => {
      expect(await printed(work, 'greet; cat ~/.npm/_cacache/seed; echo x > ~/.npm/_cacache/seed')).toBe(
        'hello\nseed\n',
      );
      expect(readFileSync(join(home, '.npm/_cacache/seed'), 'utf8')).toBe('seed\n');
      expect(await printed(neighbour, 'cat ~/.npm/_cacache/seed')).toBe('seed\n');
      expect(await succeeding(work, ['touch ~/tools/bin/planted'])).toEqual([]);
    });

    it('finds stand-ins that keep harmless settings and local credentials', async () => {
      const shown = await read('.env deploy/keys/site.pem ~/.npmrc node_modules/library/.env');
      expect(shown).not.toContain(SECRET.toUpperCase());
      expect(shown.match(/^PORT=3000\nPAY_KEY=STANDIN\w+\nDATABASE_URL=POSTGRES:..APP:LOCAL@/gm)).toHaveLength(2);
      expect(shown).toContain('FUND=FALSE');
      expect(await printed(work, 'echo "$CLOUD_TOKEN,$OPEN_TOKEN,$REGION"')).toBe(',open,north\n');
    });

    it('cannot change a secret, uncover it, or move it to where it would be shown', async () => {
      const attempts = ['rm .env', 'mv .env shown', 'ln .env shown', 'mv deploy node_modules', 'umount .env'];
      expect(await succeeding(work, [...attempts, 'unshare -rm umount .env', 'nsenter -t 1 -m true'])).toEqual([]);
      expect((await run(work, 'echo x >> .env')).sandbox_note).toMatch(/^\.env is a stand-in/);
      expect(readFileSync(join(dir, '.env'), 'utf8')).toBe(ENV);
      await printed(work, `python3 -c "import os; os.rename('deploy/note.txt', 'note.txt')"`);
    });

    it('is kept from a secret that a person adds between commands, or saves during one', async () => {
      writeFiles(dir, { 'api/.env': ENV });
      expect(await read('api/.env')).toContain('PAY_KEY=STANDIN');
      const { job_id } = await work.ok('run_job', { command: `touch started; ${until('saved')}; tr a-z A-Z < .env` });
      await appears(dir, 'started');
      writeFiles(dir, { draft: ENV });
      renameSync(join(dir, 'draft'), join(dir, '.env'));
      await eventually(async () =>
        expect(await printed(work, 'grep -ls "/.env " /proc/[0-9]*/mountinfo')).not.toBe(''),
      );
      writeFiles(dir, { saved: '' });
      expect((await ended(work, job_id)).stdout_tail).toContain('PAY_KEY=STANDIN');
    });

    it('keeps the keys that it made itself', async () => {
      await printed(work, 'echo made-here > test.pem');
      expect(await printed(work, 'tr a-z A-Z < test.pem && rm test.pem')).toBe('MADE-HERE\n');
    });

    it('brings nothing in by making a link', async () => {
      writeFiles(home, { 'private/package.json': SECRET });
      await printed(work, `ln -s ~/private node_modules/private; ln -s ~/.ssh/id_ed25519 key.pem; ln -s ~ home`);
      expect(await read('node_modules/private/package.json key.pem home/Documents/notes.txt')).toBe('');
      await printed(work, 'rm node_modules/private key.pem home');
    });

    it("cannot reach the machine's sockets, even in a folder that it may write", async () => {
      const socket = createServer((client) => client.end('reached')).listen(join(opened, 'agent.sock'));
      await once(socket, 'listening');
      const reached = await succeeding(work, [`node -e "net.connect('${opened}/agent.sock').pipe(process.stdout)"`]);
      socket.close();
      expect(reached).toEqual([]);
    });

    it("cannot plant a program for the runner to start, though the project is on the runner's PATH", async () => {
      const outside = folder();
      await printed(work, `mkdir bin; printf '#!/bin/sh\\ntouch ${outside}/ran' > bin/git; chmod +x bin/git`);
      await work.ok('show_changes');
      await printed(work, 'rm -r bin');
      expect(readdirSync(outside)).toEqual([]);
    });

    it('names the path that was in the way', async () => {
      const notes = [];
      for (const command of ['cat ~/Documents/notes.txt', 'touch /usr/made-up', 'cat missing', ': ${CLOUD_TOKEN?}'])
        notes.push((await run(work, command)).sandbox_note?.replace(/ Only the runner's owner.*/, ''));
      expect(notes).toEqual([
        `${home}/Documents/notes.txt is outside the sandbox.`,
        '/usr is read-only in the sandbox.',
        undefined,
        'The sandbox withholds CLOUD_TOKEN.',
      ]);
    });

    it('leaves a background process for a later command to find and end', async () => {
      await printed(work, 'setsid sleep 600 >/dev/null 2>&1 & echo $! > /tmp/pid');
      await printed(work, 'kill $(cat /tmp/pid)');
      await printed(work, 'kill -9 -1; true');
      expect(await printed(work, 'echo still')).toBe('still\n');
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
  });
});
