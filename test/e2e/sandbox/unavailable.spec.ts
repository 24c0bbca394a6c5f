import { expect, it } from '@jest/globals';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { eventually } from '../../support/eventually.js';
import { folder } from '../../support/folders.js';
import { FARHAND } from '../../support/processes.js';
import { share } from '../../support/product.js';
import { run } from '../jobs/support.js';
import { NO_BUBBLEWRAP, NO_USER_NAMESPACES, describeOnLinux, pathWith, withoutSandbox } from './support.js';

describeOnLinux('where no sandbox can be had', () => {
  it.each([
    ['namespaces are forbidden', { unshare: NO_USER_NAMESPACES, bwrap: NO_BUBBLEWRAP }, 'no namespaces here'],
    ['mounts fail without a word', { mount: 'exit 0' }, 'could not be made read-only'],
    [
      'the root stays where it was',
      { pivot_root: 'exit 0', umount: 'exit 0', bwrap: NO_BUBBLEWRAP },
      'this machine has no sandbox',
    ],
    [
      'the network stays shared',
      {
        unshare: 'for word; do shift; [ "$word" = --net ] || set -- "$@" "$word"; done; exec $real "$@"',
        bwrap: NO_BUBBLEWRAP,
      },
      'this machine has no sandbox',
    ],
  ])('no command runs if %s', async (_, scripts, cause) => {
    const dir = folder();
    const { inProject, confinement } = await share(dir, { env: { PATH: pathWith(scripts) } });
    const refusal = await inProject.fails('run_shell', { command: 'touch ran' });
    expect(refusal).toMatchObject({ error_kind: 'sandbox_unavailable', error: expect.stringContaining(cause) });
    expect(confinement).toMatch(/^No command or check can run: .*--no-sandbox/);
    expect(readdirSync(dir)).toEqual([]);
  });

  it.each([
    [['--no-sandbox'], {}, 0],
    [[], { FARHAND_SANDBOX_OPTIONAL: 'true' }, 0],
    [['--sandbox'], { FARHAND_SANDBOX_OPTIONAL: 'true' }, undefined],
    [['--no-network'], { FARHAND_SANDBOX_OPTIONAL: 'true' }, undefined],
  ])('with %j and %j, a command ends with %s', async (flags, env, code) => {
    const { inProject, confinement } = await share(folder(), { flags, env: { ...withoutSandbox(), ...env } });
    expect((await run(inProject, 'true')).exit_code).toBe(code);
    expect(confinement).toMatch(code === 0 ? /NOT confined/ : /^No command/);
  });

  it('asks at a terminal, and remembers only a yes', async () => {
    const [dir, data, env] = [folder(), folder(), withoutSandbox()];
    const answer = async (line: string) => {
      const command = `exec ${process.execPath} ${FARHAND} share ${dir} --port 0 --data ${data}`;
      const terminal = spawn('script', ['-qec', command, '/dev/null'], { env: { ...process.env, ...env } });
      let shown = '';
      terminal.stdout.on('data', (chunk) => (shown += chunk));
      await eventually(() => expect(shown).toContain('[y/N]'));
      terminal.stdin.write(line);
      await eventually(() => expect(shown).toContain('Ctrl-C'));
      terminal.stdin.write('\x03');
      await once(terminal, 'exit');
      return shown;
    };
    expect(await answer('\n')).toContain('No command or check can run');
    expect(await answer('y\n')).toContain('NOT confined');
    expect((await run((await share(dir, { data, env })).inProject, 'true')).exit_code).toBe(0);
  });
});
