import { describe, expect, test } from '@jest/globals';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, chmodSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../../support/eventually.js';
import { folder } from '../../support/folders.js';
import { FARHAND, NODE, runFarhand } from '../../support/processes.js';
import { SHARED_KEY, connect, startServer } from '../../support/product.js';

const AWKWARD = `a b "c" 'd' \\e %h $HOME \${X} <&> ; é`;
const TOML = `server_url = "http://127.0.0.1:1"\nclient_id = "desk"\n`;
const base = folder({
  [`${AWKWARD}/runner.toml`]: `${TOML}token = "${SHARED_KEY}"\n`,
  [`${AWKWARD}/node`]: '#!/bin/sh\necho stub node\n',
  'line\nbreak/runner.toml': `${TOML}token = "${SHARED_KEY}"\n`,
  'keyless.toml': TOML,
  key: `${SHARED_KEY}\n`,
});
const config = join(base, AWKWARD, 'runner.toml');
const PATH = `${join(base, AWKWARD)}:${process.env.PATH}`;

const testWith = (program) => (spawnSync(program, ['--version']).status === 0 ? test : test.skip);

function service(args, home = folder(), env = {}) {
  return runFarhand(['service', ...args], { PATH, HOME: home, XDG_CONFIG_HOME: '', FARHAND_KEY: SHARED_KEY, ...env });
}

async function plistFor(args) {
  const { stdout } = await service([...args, '--format', 'launchd', '--print']);
  const toJson = 'import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))';
  return JSON.parse(execFileSync('python3', ['-c', toJson], { input: stdout, encoding: 'utf8' }));
}

describe('systemd', () => {
  test('writes a unit with no credential, says how to enable it, and keeps one that was edited', async () => {
    const home = folder();
    const args = ['--config', config, '--format', 'systemd'];
    const path = join(home, '.config/systemd/user/farhand-desk.service');
    expect((await service(args, home)).stdout).toContain('systemctl --user enable farhand-desk.service');
    const unit = readFileSync(path, 'utf8');
    expect(unit).not.toContain(SHARED_KEY);
    expect(unit).toMatch(/^RestartPreventExitStatus=78$/m);
    expect(unit).toContain('$$HOME $${X}');

    expect((await service(args, home)).code).toBe(0);
    appendFileSync(path, '# mine\n');
    expect((await service(args, home)).stderr).toMatch(/exists and differs.*--force/);
    expect(readFileSync(path, 'utf8')).toContain('# mine');
    await service([...args, '--force'], home);
    expect(readFileSync(path, 'utf8')).toBe(unit);
  });

  test("carries the terminal's proxy and authorities, and leaves a proxy's password to the settings file", async () => {
    const print = (env) => service(['--config', config, '--format', 'systemd', '--print'], folder(), env);
    const proxy = 'staff:hunter2@proxy.test:3128';
    const env = { HTTPS_PROXY: proxy, https_proxy: proxy, no_proxy: 'corp.test', SSL_CERT_FILE: '/company.pem' };
    expect((await print(env)).stderr).toMatch(/https_proxy holds a password.*FARHAND_ENV_FILE/i);
    const { stdout } = await print({ ...env, FARHAND_ENV_FILE: join(folder({ env: `HTTPS_PROXY=${proxy}` }), 'env') });
    for (const part of ['no_proxy=corp.test', 'SSL_CERT_FILE=/company.pem', 'FARHAND_ENV_FILE='])
      expect(stdout).toContain(part);
    expect(stdout).not.toContain('hunter2');
  });

  testWith('systemd-analyze')('systemd accepts the unit, and reads back the values that went in', async () => {
    const { stdout } = await service(['--config', config, '--format', 'systemd', '--print']);
    const path = join(folder({ 'farhand-desk.service': stdout }), 'farhand-desk.service');
    const verify = (level) =>
      spawnSync('systemd-analyze', ['verify', path], {
        encoding: 'utf8',
        env: { ...process.env, SYSTEMD_LOG_LEVEL: level },
      });
    expect(verify('warning')).toMatchObject({ status: 0, stderr: expect.not.stringContaining('farhand-desk') });

    const dump = verify('debug').stdout;
    expect(dump).toContain(`Environment: PATH=${PATH}\n`);
    expect(dump).toContain('KillMode: process');
    // The dump quotes the words for a shell. systemd turns $$ into $ only when it runs them.
    const commandLine = /Command Line: (.*)/.exec(dump)[1];
    const words = execFileSync('sh', ['-c', `printf '%s\\n' ${commandLine}`], { encoding: 'utf8' });
    expect(words.split('$$').join('$')).toBe(`${NODE}\n${FARHAND}\nrunner\n--config=${config}\n`);
  });
});

describe('launchd', () => {
  testWith('python3')('a property list parser reads back the values that went in', async () => {
    const plist = await plistFor(['--config', config]);
    expect(plist).toMatchObject({
      Label: 'farhand-desk',
      EnvironmentVariables: { PATH },
      KeepAlive: { SuccessfulExit: false },
      AbandonProcessGroup: true,
    });
    expect(plist.ProgramArguments.slice(-4)).toEqual([NODE, FARHAND, 'runner', `--config=${config}`]);
    expect(JSON.stringify(plist)).not.toContain(SHARED_KEY);

    const [shell, ...wrapper] = plist.ProgramArguments.slice(0, -4);
    expect(spawnSync(shell, [...wrapper, 'sh', '-c', 'exit 3']).status).toBe(3);
  });

  testWith('python3')(
    "the agent's command serves with the user's PATH, and ends for good when superseded",
    async () => {
      chmodSync(join(base, AWKWARD, 'node'), 0o755);
      const server = await startServer();
      const dir = join(folder({ 'app/a.txt': '' }), 'app');
      const plist = await plistFor([
        server.url,
        dir,
        '--key-file',
        join(base, 'key'),
        '--client-id',
        'laptop',
        '--data',
        folder(),
      ]);
      const [program, ...args] = plist.ProgramArguments;
      const whileUp = async (work) => {
        const agent = spawn(program, args, {
          env: { HOME: folder(), ...plist.EnvironmentVariables },
          cwd: '/',
          stdio: 'ignore',
        });
        const exited = once(agent, 'exit');
        try {
          const command = { project: 'agent:laptop:app', command: 'node -v' };
          await eventually(async () =>
            expect((await server.caller.ok('run_shell', command)).stdout_tail).toMatch(/^stub node/),
          );
          await work(agent);
          expect(await exited).toEqual([0, null]);
        } finally {
          agent.kill();
        }
      };

      await whileUp((agent) => agent.kill());
      await eventually(async () => expect((await server.caller.ok('list_projects')).projects[0].offline).toBe(true));
      await whileUp(() => connect(server.url, dir));
    },
  );
});

test.each([
  ['a key that is only in the environment', ['--config', join(base, 'keyless.toml')], /key in a file/],
  [
    'a password in the address',
    ['http://me:hunter2@127.0.0.1:1', '--key-file', join(base, 'key')],
    /holds a key or a password/,
  ],
  ['a line break in a path', ['--config', join(base, 'line\nbreak/runner.toml')], /control character/],
  ['a flag that the file would override', ['--config', config, '--sandbox'], /do not apply/],
])('refuses %s, and writes nothing', async (_, args, cause) => {
  const home = folder();
  const { code, stderr } = await service(args, home);
  expect(stderr).toMatch(cause);
  expect([code, readdirSync(home)]).toEqual([78, []]);
});
