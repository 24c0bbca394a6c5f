import { expect, test } from '@jest/globals';
import { chmodSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { eventually } from '../../support/eventually.js';
import { folder } from '../../support/folders.js';
import { runFarhand } from '../../support/processes.js';
import { share } from '../../support/product.js';
import { api } from '../../support/team.js';

const ADDRESS = 'https://four-random-words-here.trycloudflare.com';
const flags = ['--tunnel', 'cloudflared'];

/** A stand-in for cloudflared, which would need the internet. It notes its process id and its arguments. */
function cloudflared(script: string) {
  const dir = folder({
    cloudflared: `#!/bin/sh\necho "$$ $(printf '<%s>' "$@")" $(env | grep ^TUNNEL_) > "$0.log"\n${script}\n`,
  });
  chmodSync(join(dir, 'cloudflared'), 0o755);
  return {
    env: { PATH: dir + delimiter + process.env.PATH },
    noted: () => readFileSync(join(dir, 'cloudflared.log'), 'utf8'),
  };
}
const working = () => cloudflared(`echo "INF |  ${ADDRESS}  |" >&2\nexec sleep 600`);

test("the tunnel's address becomes the public one, and the tunnel ends with the command", async () => {
  const { env, noted } = working();
  const shared = await share(folder(), { flags, env: { ...env, TUNNEL_NAME: 'mine', TUNNEL_EDGE_IP_VERSION: '4' } });
  expect([shared.mcp_url, noted()]).toEqual([`${ADDRESS}/mcp`, expect.stringContaining(`<--url><${shared.url}>`)]);
  // Neither the user's config.yml nor their variables can turn it into another tunnel.
  expect(noted()).toMatch(/<tunnel><--config><>.*<--protocol><auto> TUNNEL_EDGE_IP_VERSION=4\n$/);
  expect((await api(shared.url).ok('GET .well-known/oauth-authorization-server')).issuer).toBe(ADDRESS);
  expect(await shared.stop()).toBe(0);
  expect(() => process.kill(parseInt(noted()), 0)).toThrow('ESRCH');
});

test('the command ends when its tunnel does, and says so', async () => {
  const { env, noted } = working();
  const shared = await share(folder(), { flags, env });
  process.kill(parseInt(noted()));
  expect(await shared.exited).toBe(78);
  await eventually(() => expect(shared.log()).toContain('cloudflared ended with SIGTERM'));
});

test('a tunnel that is missing or fails names the cause', async () => {
  const start = async (env) =>
    (await runFarhand(['share', folder(), '--port', '0', '--data', folder(), ...flags], env)).stderr;
  const bare = folder();
  symlinkSync(process.execPath, join(bare, 'node'));
  expect(await start({ PATH: bare })).toContain('cloudflared is not on your PATH');
  const failing = cloudflared(
    'echo "failed to request quick Tunnel: https://api.trycloudflare.com timed out" >&2; exit 1',
  );
  expect(await start(failing.env)).toMatch(/ended with exit code 1\. It last said: failed to request/);
});
